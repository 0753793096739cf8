"""Opening traces, good and bad, and finding them again."""

import os
import select
import subprocess

import pytest

from support.cli import needs_corpus, run
from support.paths import CORPUS, WINDOW
from support.symbols import tool
from support.window import until

# Stands for a file manager: a small window in the screen's corner, from which a file can be dragged.
DRAG_SOURCE = """
#include <gtk/gtk.h>
int main(int argc, char **argv)
{
    gtk_init();
    GtkWidget *window = g_object_new(GTK_TYPE_WINDOW, "title", "source", "decorated", FALSE, NULL);
    GtkDragSource *drag = gtk_drag_source_new();
    gtk_drag_source_set_content(drag, gdk_content_provider_new_typed(G_TYPE_FILE, g_file_new_for_path(argv[1])));
    gtk_widget_add_controller(window, GTK_EVENT_CONTROLLER(drag));
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(g_print), "dragging\\n");
    gtk_window_present(GTK_WINDOW(window));
    g_main_loop_run(g_main_loop_new(NULL, FALSE));
}
"""


def test_version_needs_no_display():
    result = subprocess.run([WINDOW, "--version"], env={"LC_ALL": "C"}, capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["tidemark", run("--version").stdout.split()[-1]]


def test_opens_by_dialog_and_then_from_the_recent_list(launch, small):
    with launch() as window:
        window.click("Open a Trace…")
        window.answer(str(small))
        assert window.row("app")["cells"] == {"Count": "103", "Impacting Size": "2.10 MB", "Size": "11.10 MB"}
        assert window.state()["title"] == "app.heaptrack – Tidemark"
    window = launch()
    window.click("app.heaptrack")
    assert window.row("app")["cells"]["Count"] == "103"


def test_a_dropped_file_opens(launch, small, tmp_path):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "gtk4"], text=True).split()
    tool("gcc", "-x", "c", "-", "-o", tmp_path / "source", *flags, text=DRAG_SOURCE)
    window = launch()
    with subprocess.Popen([tmp_path / "source", small], env=window.environment, stdout=subprocess.PIPE) as source:
        try:
            until(lambda: window.xdotool("getactivewindow", "getwindowname", check=False) == "source", window.summary)
            window.xdotool("getactivewindow", "windowmove", "--sync", 0, 0)
            window.xdotool("mousemove", 50, 50, "mousedown", 1)
            window.wiggle((100, 100), lambda: select.select([source.stdout], [], [], 0)[0])
            window.wiggle(window.point(window.state()), lambda: window.peek()["takes_drop"])
            window.xdotool("mouseup", 1)
            assert window.row("app")["cells"]["Count"] == "103"
        finally:
            window.xdotool("mouseup", 1)
            source.kill()


@pytest.mark.parametrize("contents", [None, b"", b"%PDF-1.7 and so on"])
def test_a_bad_file_gets_the_message_that_the_command_line_gives(launch, tmp_path, contents):
    path = tmp_path / "<bad> & file"
    if contents is not None:
        path.write_bytes(contents)
    assert launch(path).wait_for_text(str(path)) in run("info", path, status=1).stderr


def test_a_bad_file_leaves_the_open_trace_open(launch, small, tmp_path):
    (tmp_path / "empty").touch()
    window = launch(small)
    window.row("app")
    window.keys("ctrl+o")
    window.answer(str(tmp_path / "empty"))
    window.wait_for_text("Could Not Open")
    window.click("Close")
    assert window.row("app")["cells"]["Count"] == "103"


def test_a_cut_off_file_shows_what_is_readable_and_a_notice(launch, small, tmp_path):
    text = small.read_text()
    cut = tmp_path / "cut"
    cut.write_text(text[: text.index("+ 2") + 1])
    window = launch(cut)
    assert window.row("app")["cells"]["Size"] == "10 MB"
    notice = run("info", cut).stderr.splitlines()[0].split("): ", 1)[1]
    window.wait_for_text(notice)
    window.click("Details")
    window.find("Notices")


@needs_corpus
def test_a_trace_without_memory_events_says_how_to_record_them(launch):
    launch(min(CORPUS.rglob("*.etl"))).wait_for_text("wpr -start")


def test_a_trace_reopens_as_it_was_left_unless_it_has_changed(launch, small, tmp_path):
    trace = tmp_path / "trace"
    trace.write_bytes(small.read_bytes())
    with launch(trace) as window:
        window.set_range(1, 7)
        window.search("draw")
        window.selected()
        window.keys("Escape", "ctrl+shift+f")
        window.find("Clear Filter")
        window.keys("F2")
        window.answer("Drawing")
        left = [(row["text"], row["cells"], row["selected"]) for row in window.panel()["rows"]]
    with launch(trace) as window:
        assert [(row["text"], row["cells"], row["selected"]) for row in window.panel()["rows"]] == left
        assert window.state()["range"] == [10**9, 7 * 10**9]
        window.find("Drawing")
    os.utime(trace, (1, 1))
    assert launch(trace).row("app")["cells"]["Count"] == "103"


def test_a_saved_profile_lays_out_another_start(launch, small, large, tmp_path):
    with launch(small) as window:
        window.choose("Presets", "By Function")
        window.header("Function")
        window.choose("Main Menu", "Save Tabs as Profile…")
        window.answer(str(tmp_path / "mine.wpaProfile"))
        window.wait_for_text("Saved")
    assert launch(large, "--profile", "mine.wpaProfile").row("leak")["cells"]["Count"] == "1,000,000"
