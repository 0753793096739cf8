#!/usr/bin/python3
"""Remakes the pictures in this folder. After `./dev build`, run it as

    PYTHONPATH=tests docs/images/make_screenshots.py [tutorial] [readme]
"""

import sys
import tempfile
from pathlib import Path

from bench.measure import python_ast
from support.cli import run
from support.paths import DEMO
from support.window import Window, display
from window.tutorial_steps import follow


def take(window: Window, name: str) -> None:
    window.move((0, 0))
    window.screenshot(Path(__file__).with_name(f"{name}.png"))


def tutorial(screen: str, home: Path) -> None:
    trace = home / "demo.tidemark"
    run("record", "-o", trace, "--", DEMO)
    with Window(screen, home, trace) as window:
        follow(window, trace, lambda name: take(window, name))


def readme(screen: str, home: Path) -> None:
    """The highest spike, and the stack that it is made of."""
    with Window(screen, home, python_ast("heaptrack")) as window:
        window.row("Transient")
        peak, end = window.panel()["peak_time"] / 1e9, window.state()["range"][1] / 1e9
        window.set_range(f"{peak - end / 30:.2f}", f"{peak + end / 40:.2f}")
        window.click(window.row("Transient"))
        least = window.selected()["size"] / 4
        while window.selected()["size"] > least:
            before = window.selected()
            window.keys("Right")
            window.wait(lambda _: window.selected()["depth"] > before["depth"])
        window.keys("Left")
        take(window, "window")


if __name__ == "__main__":
    for make in (tutorial, readme):
        if make.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with display() as name, tempfile.TemporaryDirectory() as folder:
                make(name, Path(folder))
