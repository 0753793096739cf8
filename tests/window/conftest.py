"""An X server for all window tests, and the traces that they open."""

from contextlib import ExitStack

import pytest

from support.cli import run
from support.paths import DEMO
from support.window import Window, display


@pytest.fixture(scope="session")
def screen():
    with display() as name:
        yield name


@pytest.fixture
def launch(screen, tmp_path):
    """Starts the window. It must quit cleanly at the end of the test."""
    with ExitStack() as windows:
        yield lambda *arguments, **options: windows.enter_context(Window(screen, tmp_path, *arguments, **options))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    trace = tmp_path_factory.mktemp("demo") / "demo.tidemark"
    run("record", "-o", trace, "--", DEMO, "--seconds", 3)
    return trace


def heaptrack_text(n_small):
    """Ten seconds, in which main calls:

    setup, which keeps 2 MB from 0.5 s on; parse → grow, 8 MB from 2 s to 2.5 s; draw → grow, 1 MB from 6 s to 6.5 s;
    and a function with markup for a name, which leaks `n_small` blocks of 1 KB at 8 s.
    """
    names = ["/bin/app", "main", "setup", "parse", "draw", "grow", "leak<b>&"]
    lines = ["v 10400 3", "X app", "I 1000 100000", *(f"s {len(name):x} {name}" for name in names)]
    lines += [f"i {0x1000 * function:x} 1 {function}" for function in range(2, 8)]
    lines += ["t 1 0", "t 2 1", "t 3 1", "t 5 3", "t 4 1", "t 5 5", "t 6 1"]
    lines += ["a 200000 2", "a 800000 4", "a 100000 6", "a 400 7"]
    events = {500: ["+ 0"], 2000: ["+ 1"], 2500: ["- 1"], 6000: ["+ 2"], 6500: ["- 2"], 8000: ["+ 3"] * n_small}
    for millisecond in range(10, 10001, 10):
        lines += [f"c {millisecond:x}", *events.get(millisecond, [])]
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    trace = tmp_path_factory.mktemp("small") / "app.heaptrack"
    trace.write_text(heaptrack_text(100))
    return trace


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    trace = tmp_path_factory.mktemp("large") / "million.heaptrack"
    trace.write_text(heaptrack_text(1_000_000))
    return trace
