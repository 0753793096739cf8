"""Zooming and panning, and the table that follows. conftest.py says what the small trace holds."""

import pytest

SECOND = 10**9


def wait_for_range(window, start, end):
    window.wait(lambda state: state["range"] == pytest.approx([start * SECOND, end * SECOND], abs=0.03 * SECOND))


def test_drag_and_zoom_regroups_the_table(launch, small):
    window = launch(small)
    window.drag(window.time_point(1.5), window.time_point(3))
    window.click("Zoom to Selection")
    wait_for_range(window, 1.5, 3)
    assert window.row("Transient")["cells"] == {"Count": "1", "Impacting Size": "0 B", "Size": "8 MB"}
    assert window.row("Persistent")["cells"] == {"Count": "1", "Impacting Size": "0 B", "Size": "2 MB"}
    window.set_range("2200 ms", 3)
    assert window.row("Impacting")["cells"] == {"Count": "1", "Impacting Size": "-8 MB", "Size": "8 MB"}


def test_zoom_keys_work_wherever_the_focus_is_and_have_a_history(launch, small):
    window = launch(small)
    window.row("app")
    for focus, key, start, end in [
        ("ctrl+t", "ctrl+equal", 2.5, 7.5),
        ("ctrl+g", "ctrl+plus", 3.75, 6.25),
        ("ctrl+f", "ctrl+minus", 2.5, 7.5),
        ("ctrl+l", "ctrl+shift+minus", 0, 10),
    ]:
        window.keys(focus, key)
        wait_for_range(window, start, end)
    window.set_range(1, 2)
    window.set_range(3, 4)
    window.keys("alt+Left")
    wait_for_range(window, 1, 2)
    window.click("Previous Range")
    wait_for_range(window, 0, 10)
    window.keys("alt+Right", "alt+Right")
    wait_for_range(window, 3, 4)


def test_the_wheel_zooms_at_the_pointer_and_pans(launch, small):
    window = launch(small)
    point = window.time_point(2)
    window.click(point, button=4, times=3, holding="ctrl")
    width = 10 / 1.3**3
    wait_for_range(window, 2 - 0.2 * width, 2 + 0.8 * width)
    window.click(point, button=5, times=2, holding="shift")
    wait_for_range(window, 2, 2 + width)


def test_the_overview_moves_the_range(launch, small):
    window = launch(small)
    window.set_range(1, 3)
    strip = window.find("Overview of the Trace")
    window.drag(window.point(strip, 0.2), window.point(strip, 0.6))
    wait_for_range(window, 5, 7)
    assert window.row("Transient")["cells"]["Size"] == "1 MB"


def test_a_wrong_time_is_refused(launch, small):
    window = launch(small)
    window.set_range("soon", 3)
    window.wait(lambda state: any("soon" in item["text"] and item["kind"] == "label" for item in state["texts"]))
    wait_for_range(window, 0, 10)


def test_tabs_have_ranges_of_their_own(launch, small):
    window = launch(small)
    window.drag(window.time_point(5), window.time_point(7))
    window.keys("ctrl+shift+period")
    wait_for_range(window, 5, 7)
    assert window.row("Transient")["cells"]["Size"] == "1 MB"
    window.click("Analysis 1")
    wait_for_range(window, 0, 10)
    assert window.row("Transient")["cells"]["Size"] == "9 MB"


def test_hovering_reads_values_out(launch, small):
    window = launch(small)
    window.click(window.row("Transient"))
    window.move(window.time_point(2.25))
    window.wait(lambda state: "Selected  <b>8 MB" in state["panels"][0]["readout"])
    assert "Total  <b>10 MB" in window.panel()["readout"]
