"""Record… in the window."""

import os
import signal
from pathlib import Path

import pytest

from support.cli import report, run, total
from support.paths import DEMO
from support.window import until

WAITING = "echo $$ > pid; exec sleep 300"


def fill_form(window, command, output=None):
    window.keys("ctrl+r")
    window.find("What to Record")
    until(lambda: window.xdotool("getactivewindow", "getwindowname", check=False) == "Record", lambda: "focus")
    if output:
        window.click("Save As (Optional)")
        window.type(output)
    window.click("Command")
    window.keys("ctrl+a", "BackSpace")
    window.type(command)


def wait_for_trace(window, name):
    window.wait(lambda state: state["title"].startswith(name) and state["panels"])


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and ") Z " not in status.read_text()


@pytest.fixture
def waiting(launch, tmp_path):
    """A window that is recording a program which does not end, and that program's pid."""
    window = launch()
    fill_form(window, WAITING, "waiting.tidemark")
    window.keys("Return")
    pid = int(until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text(), lambda: "the program"))
    window.wait_for_text("2 processes")
    yield window, pid
    if is_running(pid):
        os.kill(pid, signal.SIGKILL)


def test_records_what_was_ticked_and_opens_it(launch, tmp_path):
    window = launch()
    fill_form(window, f"'{DEMO}' --seconds 0.5")
    window.click("Commits")
    window.click("Resident Pages")
    window.click("Record")
    wait_for_trace(window, "memory-test-app.tidemark")

    trace = tmp_path / "memory-test-app.tidemark"
    assert total(report(trace, "heap", "handle", "--filter", "handle=MyCustomHeap"), "size") == 24
    assert total(report(trace, "resident", "process"), "size") > 0
    assert "Commit" not in window.texts()
    window.keys("ctrl+r")
    window.find(f"'{DEMO}' --seconds 0.5")
    window.click("Cancel")


def test_the_welcome_page_records_the_demo(launch):
    window = launch()
    window.click("Try the Demo")
    wait_for_trace(window, "memory-test-app.tidemark")
    window.wait_for_text("Step of 10 MB")


def test_a_file_is_replaced_only_when_the_user_says_so(launch, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("keep me")
    window = launch()
    fill_form(window, "ls -d / > /dev/null; exit 3", "precious")
    window.click("Record")
    window.click("Keep")
    window.wait(lambda state: all(text["text"] != "Keep" for text in state["texts"]))
    assert precious.read_text() == "keep me"

    window.click("Record")
    window.click("Replace")
    window.wait_for_text("The program ended with status 3")
    wait_for_trace(window, "precious")


def test_mistakes_are_explained_and_leave_no_file(launch, tmp_path):
    window = launch()
    for command, explanation in [("", "Type the command"), ("a 'b", "quote"), ("./nothing", "./nothing")]:
        fill_form(window, command)
        window.click("Record")
        window.wait(lambda state: any(explanation in t["text"] and t["kind"] == "label" for t in state["texts"]))
    assert not list(tmp_path.glob("*.tidemark"))
    window.click("Cancel")


def test_stopping_leaves_the_program_running(waiting):
    window, pid = waiting
    window.click("Stop Recording")
    window.wait_for_text("The program is still running")
    wait_for_trace(window, "waiting.tidemark")
    assert is_running(pid)


def test_stopping_can_end_the_program(waiting):
    window, pid = waiting
    window.click("Stop and End Program")
    wait_for_trace(window, "waiting.tidemark")
    until(lambda: not is_running(pid), lambda: "the program's end")


def test_quitting_midway_leaves_a_whole_trace(waiting, tmp_path):
    window, pid = waiting
    window.__exit__(None)
    result = run("info", tmp_path / "waiting.tidemark")
    assert "still running" in result.stdout and not result.stderr
    assert is_running(pid)
