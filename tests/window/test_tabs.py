"""Moving and closing tabs."""

import pytest


def wait_for_tabs(window, *numbers):
    def titles(state):
        labels = [item for item in state["texts"] if item["kind"] == "label" and item["text"].startswith("Analysis ")]
        return [item["text"] for item in sorted(labels, key=lambda item: item["box"][0])]

    window.wait(lambda state: titles(state) == [f"Analysis {number}" for number in numbers])


@pytest.fixture
def three_tabs(launch, small):
    window = launch(small)
    window.row("app")
    window.keys("ctrl+k", "ctrl+k")
    wait_for_tabs(window, 1, 2, 3)
    return window


def test_tabs_move_by_keys_menu_and_drag_and_keep_their_order(three_tabs, launch, small):
    with three_tabs as window:
        window.keys("ctrl+shift+Page_Up")
        wait_for_tabs(window, 1, 3, 2)
        window.choose("Analysis 1", "Move Right", button=3)
        wait_for_tabs(window, 3, 1, 2)
        window.drag(window.point(window.find("Analysis 2")), window.point(window.find("Analysis 3")))
        wait_for_tabs(window, 2, 3, 1)
    wait_for_tabs(launch(small), 2, 3, 1)


def test_a_tab_cannot_be_dragged_away(three_tabs):
    window = three_tabs
    window.drag(window.point(window.find("Analysis 2")), window.point(window.panel(), 0.5, 0.8))
    wait_for_tabs(window, 1, 2, 3)
    window.click("Graph Only")
    window.wait(lambda state: not state["panels"][0]["rows"])


def test_two_clicks_on_a_close_button_within_one_frame(three_tabs):
    window = three_tabs
    buttons = [item for item in window.state()["texts"] if item["text"] == "Close Tab"]
    window.click(max(buttons, key=lambda item: item["box"][0]), times=2)
    wait_for_tabs(window, 1, 2)


def test_quitting_while_a_tabs_menu_is_open(three_tabs):
    with three_tabs as window:
        window.click("Analysis 1", button=3)
        window.find("Move Right")
