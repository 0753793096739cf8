"""Panels, legends and the kinds of graph."""

import subprocess
from xml.etree import ElementTree

COMMIT, HEAP = "VirtualAlloc Commit LifeTimes", "Heap Allocations"


def wait_for_panels(window, *titles):
    window.wait(lambda state: [panel["text"] for panel in state["panels"]] == list(titles))


def blue_share(window, path):
    """How much of the plot has the selection's colour."""
    window.screenshot(path, window.panel()["plot"])
    command = ["convert", path, "-format", "%[fx:mean]", "-scale", "25%", "-fx", "b > r + 0.3 && b > g + 0.15", "info:"]
    return float(subprocess.check_output(command))


def test_a_selected_row_is_blue_in_the_graph(launch, small, tmp_path):
    window = launch(small)
    assert blue_share(window, tmp_path / "plain.png") == 0
    window.click(window.row("Impacting"))
    # 2 MB for 9.5 s, in a plot of 10 s by a little over 10 MB.
    window.wait(lambda _: 0.15 < blue_share(window, tmp_path / "selected.png") < 0.21)


def test_the_legend_hides_series_and_shares_the_selection(launch, small):
    window = launch(small)
    window.click("Draw Transient")
    window.wait(lambda state: state["panels"][0]["peak"] == (2 << 20) + (100 << 10))
    assert window.row("Transient")["cells"]["Size"] == "9 MB"
    window.choose("Transient", "Enable Only Selection", button=3)
    window.wait(lambda state: state["panels"][0]["series"] == ["Transient"])
    assert window.selected()["text"] == "Transient" and window.panel()["peak"] == 8 << 20
    window.choose("Transient", "Enable All", button=3)
    window.wait(lambda state: state["panels"][0]["peak"] == 10 << 20)


def test_lifetimes_and_flames_follow_the_range(launch, small):
    window = launch(small)
    window.choose("Graph Menu", "Lifetimes")
    window.wait(lambda state: state["panels"][0]["n_bars"] == 103)
    window.set_range(5, 7)
    window.wait(lambda state: state["panels"][0]["n_bars"] == 2)
    window.choose("Graph Menu", "Flame Graph")
    boxes = window.wait(lambda state: {box["text"]: box for box in state["panels"][0]["flame"]})
    assert boxes["app!draw"]["value"] == 1 << 20 and "app!parse" not in boxes
    window.click(boxes["app!draw"])
    assert window.selected()["text"] == "app!draw"


def test_a_flame_taller_than_its_room_is_drawn(launch, demo, tmp_path):
    window = launch(demo)
    window.choose("Graph Menu", "Flame Graph")
    window.screenshot(tmp_path / "box.png", window.wait(lambda state: state["panels"][0]["flame"][2]))
    assert int(subprocess.check_output(["identify", "-format", "%k", tmp_path / "box.png"])) > 5
    assert "WARNING" not in window.log.read_text()


def test_a_graph_saves_as_png_and_svg(launch, small, tmp_path):
    window = launch(small)
    for suffix in ("png", "svg"):
        window.choose("Graph Menu", f"Save Graph as {suffix.upper()}…")
        window.answer(str(tmp_path / f"graph.{suffix}"))
        window.wait_for_text(f"Saved graph.{suffix}")
    width, colours = subprocess.check_output(["identify", "-format", "%w %k", tmp_path / "graph.png"]).split()
    assert int(width) > window.panel()["plot"]["box"][2] and int(colours) > 10
    svg = ElementTree.parse(tmp_path / "graph.svg")
    assert svg.findall(".//{*}path") and not svg.findall(".//{*}image")


def test_panels_are_added_reordered_and_closed(launch, demo):
    window = launch(demo)
    wait_for_panels(window, COMMIT, HEAP)
    window.choose("Graph Menu", "Move Down")
    wait_for_panels(window, HEAP, COMMIT)
    top = window.panel()
    gap = window.point(top, 0.5, 1)
    window.drag((gap[0], gap[1] + 2), (gap[0], gap[1] + 62))
    assert 50 < window.panel()["box"][3] - top["box"][3] < 70
    window.keys("F11")
    wait_for_panels(window, COMMIT)
    window.keys("F11", "ctrl+shift+g")
    window.wait(lambda state: state["panels"][1]["plot"] and not state["panels"][1]["rows"])
    window.click("Close Graph")
    wait_for_panels(window, COMMIT)

    window.keys("ctrl+n")
    window.drag(window.point(window.find("Heap")), window.point(window.find("No Graphs")))
    wait_for_panels(window, HEAP)
    window.click("Commit")
    wait_for_panels(window, HEAP, COMMIT)


def test_high_density_screens_get_every_pixel(launch, small):
    window = launch(small, environment={"GDK_SCALE": "2"})
    window.move(window.time_point(2.25))
    window.wait(lambda state: "Total  <b>10 MB" in state["panels"][0]["readout"])
