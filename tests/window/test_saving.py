"""What the window keeps, and what a failed save leaves."""

import os
import resource
import subprocess

import pytest


def sizes_of(window):
    return [(panel["box"], panel["plot"]["box"], [h["box"] for h in panel["headers"]]) for panel in window["panels"]]


def test_widths_and_heights_are_as_they_were_left(launch, demo):
    with launch(demo) as window:
        first = sizes_of(window.state())
        x, y = window.point(window.panel(), 0.5, 1)
        window.drag((x, y + 2), (x, y + 62))
        x, y = window.point(window.header("Count"), 0.5, 0)
        window.drag((x, y - 3), (x, y + 27))
        x, y = window.point(window.header("Size"), 0, 0.5)
        window.drag((x, y), (x - 50, y))
        left = sizes_of(window.state())
        (panel, plot, headers), (old_panel, old_plot, old_headers) = left[0], first[0]
        assert panel[3] > old_panel[3] + 50 and plot[3] > old_plot[3] + 40 and headers[-1][2] == old_headers[-1][2] + 50
    window = launch(demo)
    window.wait(lambda state: sizes_of(state) == left)
    window.keys("ctrl+k")
    window.find("Analysis 2")
    window.wait(lambda state: sizes_of(state) == left)


def test_the_style_lasts(launch, tmp_path):
    def brightness(window):
        window.screenshot(tmp_path / "window.png")
        return float(subprocess.check_output(["identify", "-format", "%[fx:mean]", tmp_path / "window.png"]))

    with launch() as window:
        window.wait(lambda _: brightness(window) > 0.7)
        window.choose("Main Menu", "Style", "Dark")
        window.wait(lambda _: brightness(window) < 0.3)
    window = launch()
    window.wait(lambda _: 0.05 < brightness(window) < 0.3)


@pytest.mark.parametrize(
    "menu, item, name",
    [
        ("Graph Menu", "Export Table…", "old.csv"),
        ("Graph Menu", "Save Graph as PNG…", "old.png"),
        ("Main Menu", "Save Tabs as Profile…", "old.wpaProfile"),
        (None, "Export as CSV…", "comparison.csv"),
    ],
)
def test_a_full_disk_leaves_the_old_file(launch, small, tmp_path, menu, item, name):
    old = tmp_path / "files" / name
    old.parent.mkdir()
    old.write_text("precious")
    # GIO writes in place to a file with two names, unless told otherwise.
    os.link(old, tmp_path / "link")
    window = launch(small)
    window.row("app")
    resource.prlimit(window.process.pid, resource.RLIMIT_FSIZE, (20, 20))
    if menu:
        window.choose(menu, item)
    else:
        window.keys("ctrl+shift+n")
        window.click(item)
    window.type_answer(str(old))
    window.click("Replace")
    window.wait_for_text("Could Not")
    assert {path: path.read_text() for path in old.parent.iterdir()} == {old: "precious"}


def test_a_full_disk_leaves_the_presets_and_the_session(launch, small, tmp_path):
    def kept():
        return {path: path.read_bytes() for path in tmp_path.glob("*/tidemark/*")}

    with launch(small) as window:
        window.choose("Presets", "Save Preset…")
        window.answer("First")
        window.wait_for_text("Saved the preset")
    before = kept()
    assert len(before) == 3
    with launch(small) as window:
        window.set_range(1, 2)
        resource.prlimit(window.process.pid, resource.RLIMIT_FSIZE, (20, 20))
        window.choose("Presets", "Save Preset…")
        window.answer("Second")
        window.find("Could Not Change Your Presets")
    assert kept() == before


def test_the_window_answers_while_a_save_is_stalled(launch, small, tmp_path):
    """A pipe in the place of the presets keeps their rewriting waiting for as long as the test likes."""
    presets = tmp_path / "config" / "tidemark" / "presets.wpaProfile"
    window = launch(small)
    window.row("app")
    presets.parent.mkdir()
    os.mkfifo(presets)
    window.choose("Presets", "Save Preset…")
    window.answer("Mine")
    window.set_range(5, 7)
    assert window.row("Transient")["cells"]["Size"] == "1 MB"
    presets.write_text("")
    window.find("Could Not Change Your Presets")
