"""The pytest plugin of `./dev sanitize`: a report from any process fails the test that caused it."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.paths import BUILD

REPORTS = tempfile.TemporaryDirectory(prefix="sanitizer-reports-")
UNINSTRUMENTED = ("glib-2.0", "gobject-2.0", "gio-2.0", "gtk-4", "pango-1.0", "pangoft2-1.0", "fontconfig")

# These reach every thread that Tidemark starts.
THREADED = ("test_unit", "test_window", "test_heaptrack", "test_etl_corpus", "test_record_demo", "test_symbols_path")


def pytest_configure(config: pytest.Config) -> None:
    suppressions = BUILD / "tsan-suppressions"
    suppressions.write_text("".join(f"called_from_lib:lib{name}.so\n" for name in UNINSTRUMENTED))
    log = f"log_path={REPORTS.name}/report"
    os.environ.update(
        # Tests preload other allocators, for the recorded program to inherit.
        ASAN_OPTIONS=f"{log}:verify_asan_link_order=0",
        UBSAN_OPTIONS=f"{log}:halt_on_error=1:print_stacktrace=1",
        TSAN_OPTIONS=f"{log}:suppressions={suppressions}",
        G_SLICE="always-malloc",
        TIDEMARK_SANITIZED="1",
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if BUILD.name == "build-thread":
        items[:] = [item for item in items if item.path.name.startswith(THREADED)]


@pytest.fixture(autouse=True)
def no_reports() -> Iterator[None]:
    yield
    text = ""
    for report in Path(REPORTS.name).iterdir():
        text += report.read_text(errors="replace")
        report.unlink()
    if text:
        pytest.fail(text, pytrace=False)
