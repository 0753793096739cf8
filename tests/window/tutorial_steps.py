"""The steps of docs/tutorial.md, with its numbers. A test follows them, and so does the screenshot script."""

from collections.abc import Callable
from pathlib import Path
from statistics import mean

from support.cli import report
from support.window import Json, Window

COMMIT, HEAP = 0, 1


def expect(window: Window, panel: int, name: str, count: str, impacting: str, size: str) -> Json:
    """Waits for a row in sight with these numbers."""
    cells = {"Count": count, "Impacting Size": impacting, "Size": size}
    return window.item(
        lambda state: next(r for r in state["panels"][panel]["rows"] if name in r["text"] and r["cells"] == cells)
    )


def zoom(window: Window, start: tuple[float, float], end: tuple[float, float]) -> None:
    """From the middle of one pause to the middle of another."""
    window.keys("ctrl+shift+minus")
    duration = window.wait(lambda state: state["range"][0] == 0 and state["range"][1] / 1e9)
    if min(start[1] - start[0], end[1] - end[0]) > duration / 100:
        window.drag(window.time_point(mean(start)), window.time_point(mean(end)))
        window.keys("ctrl+period")
    else:  # A busy machine left the demo a pause too short to point at.
        window.set_range(f"{mean(start):.9f}", f"{mean(end):.9f}")
    window.wait(lambda state: state["range"][0] > 0)


def follow(window: Window, trace: Path, picture: Callable[[str], None]) -> None:
    # The tutorial's times are those of a 30 s run on an idle machine. These are this run's.
    commits = report(trace, "commit", "", "--columns", "function,alloc-time,free-time")
    starts = [float(row["alloc-time"]) for row in commits if "Manipulate" in row["function"]]
    ends = [float(row["free-time"]) for row in commits if "Manipulate" in row["function"]]
    first, second = [row for row in commits if row["function"].endswith("main") and row["free-time"]]
    step, release = float(second["alloc-time"]), float(first["free-time"])

    expect(window, COMMIT, "Transient", "13", "0 B", "124.00 MB")
    picture("opened")

    zoom(window, (ends[4], step), (step, starts[5]))
    window.click(expect(window, COMMIT, "Impacting", "1", "10 MB", "10 MB"))
    window.keys("shift+Right")
    expect(window, COMMIT, "!main", "1", "10 MB", "10 MB")
    picture("step")

    window.choose(window.selected(COMMIT), "Collapse All", button=3)
    window.keys("Down", "Right")
    zoom(window, (ends[5], starts[6]), (ends[9], release))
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
    window.wait(lambda state: state["range"][1] < step * 1e9)
    window.click(expect(window, COMMIT, "Transient", "1", "0 B", "4.00 MB"))
    window.keys("shift+Right")
    expect(window, COMMIT, "LoadDocument", "1", "0 B", "4.00 MB")
    picture("large-malloc")
