"""The window beside heaptrack_gui, both under Xvfb with software drawing."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench.measure import cap_memory, compare, python_ast, row, seconds_text
from support.window import Window, display, isolated_environment

N_ROUNDS = 3
N_MOVES = 120
STACK_LEVELS = 30
PAUSE = 0.1


def busy_until(process: "subprocess.Popen[bytes]") -> float:
    """When the process last computed, once it has rested for two seconds."""
    last_busy, samples = time.perf_counter(), [0.0] * 5
    while time.perf_counter() - last_busy < 2:
        time.sleep(0.02)
        fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        samples.append((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"))
        if samples[-1] > samples[-2] and samples[-1] - samples[-5] > 0.025:
            last_busy = time.perf_counter()
    return last_busy


def heaptrack_gui(screen: str, trace: Path) -> tuple[float, float]:
    """Seconds until it has opened the trace, and until it has filtered to the middle of it."""
    with tempfile.TemporaryDirectory() as home:
        environment = isolated_environment(screen, Path(home))

        def xdotool(commands: str) -> None:
            subprocess.run(["xdotool", *commands.split()], env=environment, check=True)

        start = time.perf_counter()
        command = ["heaptrack_gui", str(trace)]
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL, preexec_fn=cap_memory) as process:
            try:
                opening = busy_until(process) - start
                # The tab Consumed, a drag across its chart, and Filter In On Selection.
                xdotool("getactivewindow windowmove 0 0 windowsize 1400 880 sleep 1 mousemove 545 37 click 1")
                busy_until(process)
                xdotool("mousemove 400 400 mousedown 1 sleep .2 mousemove 600 400 sleep .2 mousemove 950 400 sleep .2")
                xdotool("mouseup 1 sleep .5 mousemove 700 400 click 3")
                busy_until(process)
                start = time.perf_counter()
                xdotool("key Down Return")
                filtering = busy_until(process) - start
            finally:
                process.kill()
    assert filtering > opening / 10, "heaptrack_gui did not filter: has its layout changed?"
    return opening, filtering


def time_to_usable(screen: str, trace: Path) -> float:
    """From the start of the program until every graph and table is painted."""
    with tempfile.TemporaryDirectory() as home, Window(screen, Path(home), trace) as window:
        time.sleep(PAUSE)
        while not window.peek()["usable_at"]:
            time.sleep(5 * PAUSE)
        return float(window.last["usable_at"] / 1e6 - window.started_at)


def open_two_graphs(window: Window) -> None:
    if len(window.state()["panels"]) < 2:
        window.drag(window.point(window.find("Heap")), window.point(window.panel(), 0.5, 0.9))
    window.click(window.row("Transient", panel=1))
    window.keys(*["Right"] * STACK_LEVELS)
    window.wait(lambda _: window.selected(panel=1)["depth"] > STACK_LEVELS)


def paint_times(screen: str, trace: Path) -> list[float]:
    """From a notch of the wheel to the frame that shows its graphs and tables, at all depths of zoom."""
    chance, times, depth = random.Random(1), list[float](), 0
    with tempfile.TemporaryDirectory() as home, Window(screen, Path(home), trace) as window:
        open_two_graphs(window)
        while len(times) < N_MOVES:
            before = window.state()["range"]
            window.move(window.point(window.panel()["plot"], chance.uniform(0.1, 0.9)))
            zooms = depth < 2 or chance.random() < 0.5
            inward = depth < 2 or chance.random() < (0.7 if zooms and depth < 12 else 0.45)
            depth += (1 if inward else -1) * zooms
            modifier = "ctrl" if zooms else "shift"
            # Asking the window draws a frame, which must not get in the way of the one that is timed.
            window.xdotool("keydown", modifier, "sleep", PAUSE / 2, "click", 4 if inward else 5, "sleep", PAUSE)
            window.xdotool("keyup", modifier)
            if window.state()["range"] != before:
                times.append(window.wait(lambda state: max(state["paint_us"], 0)) / 1e6)
    return times


def main() -> None:
    with display() as screen:
        heaptrack, own = python_ast("heaptrack"), python_ast("tidemark")
        theirs, ours = list[tuple[float, float]](), {heaptrack: list[float](), own: list[float]()}
        # In turns, since a shared machine's speed drifts within minutes.
        for _ in range(N_ROUNDS):
            theirs.append(heaptrack_gui(screen, heaptrack))
            for trace in [*ours] * 3:
                ours[trace].append(time_to_usable(screen, trace))
        opening, filtering = (statistics.median(times) for times in zip(*theirs, strict=True))
        for work, trace, target in ("A heaptrack file", heaptrack, 6), ("Our own trace", own, 10):
            compare(f"{work}, to a usable window", statistics.median(ours[trace]), "heaptrack_gui", opening, target)

        p95 = {}
        large = python_ast("tidemark", 12)
        for name, trace in ("heaptrack file", heaptrack), ("own trace", own), ("REPEAT=12", large):
            times = paint_times(screen, trace)
            p95[trace] = statistics.quantiles(times, n=20)[-1]
            row(f"Zoom or pan to painted frame, {name}, median", seconds_text(statistics.median(times)))
            if trace != large:
                compare("The same, 95th percentile", p95[trace], "heaptrack_gui", filtering, 200)
        growth = p95[large] / p95[own]
        row("The same, 95th percentile", seconds_text(p95[large]), "", f"{growth:.2f}× the time", "2×", growth <= 2)
        row("REPEAT=12, to a usable window", seconds_text(time_to_usable(screen, large)))
