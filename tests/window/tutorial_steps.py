"""The steps of docs/tutorial.md, with its numbers. A test follows them, and so does the screenshot script."""

from collections.abc import Callable
from pathlib import Path

from support.cli import report
from support.window import Json, Window

COMMIT, HEAP = 0, 1


def expect(window: Window, panel: int, name: str, count: str, impacting: str, size: str) -> Json:
    """Waits for a row in sight with these numbers."""
    cells = {"Count": count, "Impacting Size": impacting, "Size": size}

    def matching(state: Json) -> Json:
        return next(row for row in state["panels"][panel]["rows"] if name in row["text"] and row["cells"] == cells)

    return window.wait(matching)


def zoom(window: Window, start: float, end: float) -> None:
    window.keys("ctrl+shift+minus")
    window.wait(lambda state: state["range"][0] == 0)
    window.drag(window.time_point(start), window.time_point(end))
    window.keys("ctrl+period")
    window.wait(lambda state: state["range"][0] > 0)


def follow(window: Window, trace: Path, picture: Callable[[str], None]) -> None:
    # The tutorial's times are those of a 30 s run on an idle machine. These are this run's.
    commits = report(trace, "commit", "", "--columns", "function,alloc-time,free-time", "--filter", "commit-kind=direct")
    spikes = [float(row["alloc-time"]) for row in commits if "Manipulate" in row["function"]]
    step = [float(row["alloc-time"]) for row in commits if row["function"].endswith("main")][1]
    pause = (spikes[-1] - spikes[0]) / 9

    expect(window, COMMIT, "Transient", "13", "0 B", "124.00 MB")
    picture("opened")

    zoom(window, (spikes[4] + step) / 2, (step + spikes[5]) / 2)
    window.click(expect(window, COMMIT, "Impacting", "1", "10 MB", "10 MB"))
    window.keys("shift+Right")
    expect(window, COMMIT, "!main", "1", "10 MB", "10 MB")
    picture("step")

    window.choose(window.selected(COMMIT), "Collapse All", button=3)
    window.keys("Down", "Right")
    zoom(window, (spikes[5] + spikes[6]) / 2, spikes[9] + pause / 4)
    window.click(expect(window, COMMIT, "Transient", "4", "0 B", "40 MB"))
    window.keys("shift+Right", "F11", "ctrl+u")
    assert expect(window, 0, "ManipulateTemporaryBuffer", "4", "0 B", "40 MB")["selected"]
    window.wait_for_text("void *buffer = COMMIT(10 * MB);")
    picture("spikes")
    window.keys("ctrl+u", "Right")
    expect(window, 0, "Decommit Time", "1", "0 B", "10 MB")

    window.keys("F11", "ctrl+shift+minus", "F6", "F11")
    window.search("InnerLoop")
    assert expect(window, 0, "InnerLoopOperation", "960", "37.50 KB", "37.50 KB")["selected"]
    window.keys("Escape", "ctrl+shift+f")
    expect(window, 0, "malloc", "960", "37.50 KB", "37.50 KB")
    assert window.panel()["peak"] == 960 * 40
    picture("leak")

    window.keys("ctrl+z")
    window.choose("Heaps", "MyCustomHeap")
    window.choose("Presets", "By Allocated Type")
    expect(window, 0, "Foo", "3", "24 B", "24 B")
    picture("custom-heap")

    window.choose("Main Menu", "Reset Tabs")
    window.click(expect(window, HEAP, "Transient", "1", "0 B", "4 MB"))
    window.keys("shift+Right")
    expect(window, HEAP, "LoadDocument", "1", "0 B", "4 MB")
    window.keys("Right", "Return")
    window.wait(lambda state: state["range"][1] < spikes[0] * 1e9)
    window.click(expect(window, COMMIT, "Transient", "1", "0 B", "4.00 MB"))
    window.keys("shift+Right")
    expect(window, COMMIT, "LoadDocument", "1", "0 B", "4.00 MB")
    picture("large-malloc")
