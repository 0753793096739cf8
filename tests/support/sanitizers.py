"""The pytest plugin of `./dev sanitize`: a report from any process fails the test that caused it."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.paths import BUILD

REPORTS = tempfile.TemporaryDirectory(prefix="sanitizer-reports-")
LOG = f"log_path={REPORTS.name}/report"
# Tests preload other allocators, for the recorded program to inherit.
ASAN_OPTIONS = f"{LOG}:verify_asan_link_order=0"
UNINSTRUMENTED = (
    "glib-2.0 gobject-2.0 gio-2.0 gtk-4 pango-1.0 pangocairo-1.0 pangoft2-1.0 fontconfig cairo rsvg-2 X11"
).split()

# These files reach the threads of the readers, the recorder, symbols and the window.
THREADED = (
    "test_etl_corpus test_fixtures test_heaptrack test_record_demo test_resident test_symbols_path "
    "test_opening test_time test_tools_compare test_tools_record test_tools_symbols"
).split()


def pytest_configure(config: pytest.Config) -> None:
    suppressions = BUILD / "tsan-suppressions"
    suppressions.write_text("".join(f"called_from_lib:lib{name}.so\n" for name in UNINSTRUMENTED))
    os.environ.update(
        ASAN_OPTIONS=ASAN_OPTIONS,
        UBSAN_OPTIONS=f"{LOG}:halt_on_error=1:print_stacktrace=1",
        # Half of a lock inside those libraries goes unseen.
        TSAN_OPTIONS=f"{LOG}:suppressions={suppressions}:report_mutex_bugs=0",
        G_SLICE="always-malloc",
        TIDEMARK_SANITIZED="1",
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if BUILD.name == "build-thread":
        items[:] = [item for item in items if item.path.stem in THREADED]


def pytest_runtest_setup(item: pytest.Item) -> None:
    """GTK and fontconfig leave blocks behind at exit, with stacks too short to suppress them by."""
    os.environ["ASAN_OPTIONS"] = f"{ASAN_OPTIONS}:detect_leaks={int(item.path.parent.name != 'window')}"


@pytest.fixture(autouse=True)
def no_reports() -> Iterator[None]:
    yield
    text = ""
    for report in Path(REPORTS.name).iterdir():
        text += report.read_text(errors="replace")
        report.unlink()
    if text:
        print(text)  # shown even if another fixture's failure takes this one's place
        pytest.fail("a sanitizer made a report", pytrace=False)
