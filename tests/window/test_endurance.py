"""Use that nobody planned: random input, quitting early, and trace after trace."""

import os
import random
import re
import time
from pathlib import Path

import pytest

KEYS = """Up Down Down Left Right Right Right shift+Right shift+Down Home End Page_Down Return space Escape Escape Tab
    shift+Tab period Delete ctrl+Left ctrl+Right ctrl+a ctrl+c ctrl+shift+c ctrl+period ctrl+shift+period ctrl+plus
    ctrl+minus ctrl+0 alt+Left alt+Right ctrl+m ctrl+shift+m ctrl+j F6 ctrl+f F3 shift+F3 ctrl+p ctrl+t ctrl+t ctrl+l
    ctrl+h ctrl+shift+t ctrl+shift+g ctrl+shift+b F11 ctrl+u ctrl+shift+f ctrl+shift+x ctrl+z ctrl+shift+z ctrl+n
    ctrl+k ctrl+w BackSpace ctrl+g F9 alt+Return shift+F10 a 1 ctrl+shift+Page_Up ctrl+shift+Page_Down ctrl+shift+n
    ctrl+i""".split()

# docs/testing.md has the long runs.
STEPS = int(os.environ.get("TIDEMARK_MONKEY_STEPS", 120))
STEPS_PER_ROUND = 400
TRACES = int(os.environ.get("TIDEMARK_TRACES", 16))
SPOIL_FREED_MEMORY = {"G_SLICE": "always-malloc", "MALLOC_PERTURB_": "165"}


def resident_kb(window):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{window.process.pid}/status").read_text())[1])


def assert_no_growth(sizes):
    """Caches fill during the first third, and a worker may not yet have given its memory back."""
    print("resident KB:", sizes)
    third = max(len(sizes) // 3, 1)
    assert min(sizes[-third:]) - max(sizes[:third]) < 20_000


def random_point(window, state, chance):
    """Often on something that shows, and never on the title bar, which could close the window."""
    items = [item for item in state["texts"] if item["window"] != state["window"]]
    if not items:
        items = [item for item in state["texts"] if item["box"][1] > 50]
        for panel in state["panels"]:
            items += panel["rows"] + panel["headers"] + panel["flame"][:5] + [panel] * 10
    return window.point(chance.choice(items or [state]), chance.random(), chance.uniform(0.1, 0.9))


def act_at_random(window, chance):
    state = window.peek()
    roll = chance.random()
    if state["n_windows"] > 1:
        # A file dialog could save anywhere, and Record could run anything.
        window.xdotool("key", "Escape")
    elif not state["panels"] and roll < 0.3:
        window.xdotool("key", "Escape", "ctrl+g", *["Down"] * chance.randrange(2), "Return")
    elif roll < 0.45 and not window.dialog():
        window.xdotool("key", "--delay", 0, *chance.choices(KEYS, k=chance.randint(1, 4)))
    elif roll < 0.85:
        button, times = chance.choice([(1, 1), (1, 1), (1, 1), (1, 2), (3, 1), (3, 1), (5, 3)])
        point = random_point(window, state, chance)
        window.xdotool("mousemove", *point, "click", "--repeat", times, "--delay", 1, button)
    elif roll < 0.92:
        window.click(random_point(window, state, chance), button=chance.choice([4, 5]), times=3, holding="ctrl")
    else:
        window.drag(random_point(window, state, chance), random_point(window, state, chance))


@pytest.mark.parametrize("seed, animated", [(1, False), (2, True)])
def test_random_input_leaves_the_numbers_right(launch, demo, seed, animated):
    window = launch(demo, animated=animated, environment=SPOIL_FREED_MEMORY)
    totals = window.panel()["totals"]
    chance = random.Random(seed)
    sizes = []
    for done in range(0, STEPS, STEPS_PER_ROUND):
        for _ in range(min(STEPS - done, STEPS_PER_ROUND)):
            act_at_random(window, chance)
        window.wait(lambda _: window.keys("Escape") or not window.dialog(), settled=False)
        window.choose("Main Menu", "Reset Tabs")
        window.wait(lambda state: state["panels"][0]["totals"] == totals)
        sizes.append(resident_kb(window))
    assert_no_growth(sizes)


def test_toasts_that_are_dismissed_in_quick_succession(launch, small):
    window = launch(small, animated=True, environment=SPOIL_FREED_MEMORY)
    window.row("app")
    window.keys("ctrl+g")
    for _ in range(6):
        window.keys("ctrl+shift+f")
        window.keys("Escape")
    animations_end = time.monotonic() + 1
    window.wait(lambda _: time.monotonic() > animations_end)
    window.keys("ctrl+shift+f")
    window.find("Select rows to filter by")


def test_a_load_can_be_cancelled_or_quit(launch, tmp_path):
    """A pipe keeps the reader waiting for as long as the test likes."""
    slow = tmp_path / "slow"
    os.mkfifo(slow)
    with launch(slow) as window:
        window.wait(lambda state: any(item["text"] == "Opening slow" for item in state["texts"]), settled=False)
        window.keys("alt+c")
        window.find("Open a Trace…")
    with launch(slow) as window:
        assert window.peek()["busy"]


def test_closing_at_any_stage_of_a_load(launch, large):
    for frames in (0, 2, 6, 15):
        with launch(large) as window:
            for _ in range(frames):
                window.peek()


def test_trace_after_trace_takes_no_more_memory(launch, small, large):
    def open_trace(trace):
        window.keys("ctrl+o")
        window.answer(str(trace))
        window.wait(lambda state: trace.name in state["title"] and state["panels"][0]["rows"])

    window = launch(large)
    window.row("app")
    sizes = []
    for _ in range(TRACES // 2):
        open_trace(small)
        sizes.append(resident_kb(window))
        open_trace(large)
    # One large trace that stayed in each round would add over 100 MB.
    assert_no_growth(sizes)
