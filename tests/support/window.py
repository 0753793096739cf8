"""Drives the real window under Xvfb with a mouse and keys, and reads back what it shows (see ui/inspect.h)."""

import json
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from support.paths import WINDOW

Json = dict[str, Any]
Point = tuple[int, int]
T = TypeVar("T")
PATIENCE = float(os.environ.get("TIDEMARK_PATIENCE", 90))  # seconds
GTK_SETTINGS = "[Settings]\ngtk-cursor-blink=0\ngtk-font-name=Cantarell 11\n"


def until(condition: Callable[[], T | None], what: Callable[[], object]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting: {what()}"
        time.sleep(0.02)
    return result


@contextmanager
def display(size: str = "1440x940") -> Iterator[str]:
    """An X server of its own with a window manager, as a value for $DISPLAY."""
    server_command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(server_command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        environment = {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}"}
        quiet: Json = {"env": environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        manager_command = ["openbox", "--sm-disable", "--config-file", str(Path(__file__).with_name("openbox.xml"))]
        with subprocess.Popen(manager_command, **quiet) as manager:
            try:
                until(lambda: subprocess.run(["xdotool", "get_desktop"], **quiet).returncode == 0, lambda: "openbox")
                yield environment["DISPLAY"]
            finally:
                manager.kill()
                server.terminate()


def isolated_environment(screen: str, home: Path) -> dict[str, str]:
    folders = {f"XDG_{name}_HOME": home / name.lower() for name in ("CONFIG", "DATA", "STATE", "CACHE")}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    return {
        **os.environ,
        **{name: str(folder) for name, folder in folders.items()},
        "DISPLAY": screen,
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        "GDK_BACKEND": "x11",
        "GSETTINGS_BACKEND": "memory",
        "GSK_RENDERER": "cairo",
        "GTK_A11Y": "none",
        "ADW_DISABLE_PORTAL": "1",
        "LC_ALL": "C.UTF-8",
    }


class Window:
    """A running `tidemark`. Leaving a `with` block quits it, and checks that it ended well."""

    def __init__(
        self, screen: str, home: Path, *arguments: object,
        environment: Mapping[str, str] | None = None, launcher: Sequence[object] = (), animated: bool = False,
    ):
        self.environment = {
            **isolated_environment(screen, home),
            "G_DEBUG": "fatal-criticals",
            "TIDEMARK_INSPECT": "1",
            **(environment or {}),
        }
        settings = home / "config" / "gtk-4.0" / "settings.ini"
        settings.parent.mkdir(exist_ok=True)
        settings.write_text(f"{GTK_SETTINGS}gtk-enable-animations={animated:d}\n")
        self.log = home / "stderr.txt"
        self.last: Json = {}
        self.pointer = (0, 0)
        self.xdotool("mousemove", 0, 0)
        self.started_at = time.monotonic()
        with self.log.open("w") as log:
            command = list(map(str, [*launcher, WINDOW, *arguments]))
            pipe = subprocess.PIPE
            # SIGXFSZ stays ignored, so that a limit on file size acts as a full disk does.
            self.process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=log, env=self.environment, cwd=home, restore_signals=False,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            window = self.wait(lambda state: state.get("window"), settled=False)
            until(lambda: self.xdotool("getactivewindow", check=False) == str(window) or self.dialog(), lambda: "focus")
        except BaseException:
            self.process.kill()
            raise

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if self.process.stdin and self.process.stdin.closed:
            return
        with self.process:
            try:
                if not failure:
                    self.quit()
            finally:
                self.process.kill()

    def quit(self) -> None:
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(PATIENCE) == 0, self.log.read_text()

    def xdotool(self, *arguments: object, check: bool = True) -> str:
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=check).stdout.strip()

    # Reading.

    def peek(self) -> Json:
        """What shows after the next frame, even if more is being computed."""
        assert self.process.stdin and self.process.stdout
        assert self.process.poll() is None, f"exit {self.process.returncode}: {self.log.read_text()}"
        os.write(self.process.stdin.fileno(), b"\n")
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the window does not answer"
        line = self.process.stdout.readline()
        assert line, f"exit {self.process.wait()}: {self.log.read_text()}"
        self.last = json.loads(line)
        return self.last

    def wait(self, condition: Callable[[Json], Any], settled: bool = True) -> Any:
        """The first true value of `condition`. One that looks up what is not there yet is false."""

        def attempt() -> Any:
            state = self.peek()
            try:
                return None if settled and state.get("busy", True) else condition(state)
            except (LookupError, StopIteration):
                return None

        return until(attempt, self.summary)

    def summary(self) -> str:
        rows = [(row["text"], row["cells"]) for panel in self.last.get("panels", []) for row in panel["rows"]]
        texts = [text["text"] for text in self.last["texts"]]
        return f"{self.log.read_text()} {self.last.get('range')} {rows} {texts}"

    def item(self, lookup: Callable[[Json], Any]) -> Json:
        return dict(self.wait(lookup))

    def state(self) -> Json:
        return self.item(lambda state: state)

    def dialog(self) -> bool:
        state = self.peek()
        return any(text["window"] != state["window"] for text in state["texts"])

    def texts(self) -> list[str]:
        """Of all labels, entries and tooltips in sight, in dialogs and menus too."""
        return [text["text"] for text in self.state()["texts"]]

    def wait_for_text(self, part: str) -> str:
        return str(self.wait(lambda state: next(text["text"] for text in state["texts"] if part in text["text"])))

    def panel(self, index: int = 0) -> Json:
        return self.item(lambda state: state["panels"][index])

    def row(self, part: str, panel: int = 0) -> Json:
        """The first row in sight whose name has `part` in it."""
        return self.item(lambda state: next(row for row in state["panels"][panel]["rows"] if part in row["text"]))

    def selected(self, panel: int = 0) -> Json:
        return self.item(lambda state: next(row for row in state["panels"][panel]["rows"] if row["selected"]))

    def header(self, title: str, panel: int = 0) -> Json:
        return self.item(lambda state: next(h for h in state["panels"][panel]["headers"] if h["text"] == title))

    def find(self, text: str, nth: int = 0) -> Json:
        """By label, text or tooltip. What a menu or dialog shows comes first."""

        def matches(state: Json) -> list[Json]:
            found = [item for item in state["texts"] if item["text"] == text and item["sensitive"]]
            return sorted(found, key=lambda item: bool(item["window"] == state["window"]))

        return self.item(lambda state: matches(state)[nth])

    def clipboard(self) -> str:
        command = ["xclip", "-selection", "clipboard", "-o"]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=PATIENCE).stdout

    def screenshot(self, path: Path, item: Json | None = None) -> None:
        """Of the window, or of a panel."""
        item = item or self.state()
        (x, y), (width, height) = self.point(item, 0, 0), item["box"][2:]
        crop = ["-crop", f"{width:.0f}x{height:.0f}+{x}+{y}", "+repage", "-strip", "-quality", "90"]
        subprocess.run(["import", "-silent", "-window", "root", *crop, str(path)], env=self.environment, check=True)

    # Input.

    def point(self, item: Json, across: float = 0.5, down: float = 0.5) -> Point:
        """A place on the screen, as fractions of an item's box."""
        x, y, width, height = item["box"]
        command = ["xwininfo", "-id", str(item["window"])]
        report = subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout
        # A menu may have closed since it was seen.
        left, top = map(int, re.findall(r"Absolute upper-left .: +(-?\d+)", report) or (0, 0))
        return max(round(left + x + width * across), 0), max(round(top + y + height * down), 0)

    def time_point(self, seconds: float, panel: int = 0) -> Point:
        start, end = self.state()["range"]
        return self.point(self.panel(panel)["plot"], (seconds * 1e9 - start) / (end - start))

    def move(self, point: Point) -> None:
        self.pointer = point
        self.xdotool("mousemove", *point)
        self.peek()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Lets input arrive in one piece.

        After a layout GTK asks the server for the buttons' state. If it has read a press by then but not its release,
        as on a busy machine, it drops the click.
        """
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def click(self, target: str | Json | Point, button: int = 1, times: int = 1, holding: str = "") -> None:
        if isinstance(target, str):
            # A window or menu that is still opening may move.
            while (point := self.point(self.find(target))) != self.pointer:
                self.move(point)
        else:
            self.move(target if isinstance(target, tuple) else self.point(target))
        click = ["click", "--repeat", times, "--delay", 1, button]
        with self.paused() if button <= 3 else nullcontext():
            self.xdotool(*(["keydown", holding, *click, "keyup", holding] if holding else click))
        self.peek()

    def choose(self, target: str | Json | Point, *items: str, button: int = 1) -> None:
        """Opens a menu, and clicks its items in turn."""
        self.click(target, button)
        for item in items:
            self.wait(lambda state: any(t["text"] == item and t["window"] != state["window"] for t in state["texts"]))
            self.click(item)

    def drag(self, start: Point, end: Point) -> None:
        self.move(start)
        self.xdotool("mousedown", 1)
        for step in range(1, 7):
            self.move((start[0] + (end[0] - start[0]) * step // 6, start[1] + (end[1] - start[1]) * step // 6))
        self.move((end[0], end[1] + 1))
        self.xdotool("mouseup", 1)
        self.peek()

    def wiggle(self, point: Point, condition: Callable[[], object]) -> None:
        """Keeps the pointer moving about a point until something has noticed."""

        def attempt() -> object:
            self.move((point[0] + 1, point[1]))
            self.move(point)
            return condition()

        until(attempt, self.summary)

    def keys(self, *keys: str) -> None:
        self.xdotool("key", "--delay", 1, *keys)
        self.peek()

    def type(self, text: str) -> None:
        self.xdotool("type", "--delay", 1, "--", text)
        self.peek()

    def type_answer(self, text: str) -> None:
        """Types a name or a path into the dialog that is opening."""
        main = str(self.peek()["window"])
        until(lambda: self.xdotool("getactivewindow", check=False) not in (main, ""), lambda: "a dialog")
        self.keys("ctrl+a")
        self.type(text)
        self.wait(lambda state: any(item["text"] == text for item in state["texts"]), settled=False)
        self.keys("Return")

    def answer(self, text: str) -> None:
        """The same, and waits for the dialog to close."""
        main = str(self.peek()["window"])
        self.type_answer(text)
        self.wait(lambda state: all(t["text"] != text or t["kind"] != "entry" for t in state["texts"]), settled=False)
        until(lambda: self.xdotool("getactivewindow", check=False) == main or self.dialog(), lambda: "the window")

    def search(self, text: str) -> None:
        self.keys("ctrl+f")
        self.type(text)
        self.keys("Return")

    def set_range(self, start: object, end: object) -> None:
        self.state()
        self.keys("ctrl+j")
        self.type(f"{start}\t{end}")
        self.keys("Return")
