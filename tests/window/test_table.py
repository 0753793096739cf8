"""Rows, columns, filters and stacks. conftest.py says what the small trace holds."""

import csv

from support.window import until


def wait_for_total(window, size):
    window.wait(lambda state: state["panels"][0]["totals"][0]["cells"]["Size"] == size)


def wait_for_rows(window, *names):
    window.wait(lambda state: [row["text"] for row in state["panels"][0]["rows"]][-len(names) :] == list(names))


def wait_for_selected(window, *names):
    window.wait(lambda state: [row["text"] for row in state["panels"][0]["rows"] if row["selected"]] == list(names))


def wait_for_columns(window, keys, others):
    expected = [(title, True) for title in keys] + [(title, False) for title in others]
    window.wait(lambda state: [(h["text"], h["key"]) for h in state["panels"][0]["headers"]] == expected)


def test_right_arrow_descends_to_an_allocation_which_zooms_to_itself(launch, small):
    window = launch(small)
    window.click(window.row("Transient"))
    window.keys("Right", "Right", "Right")
    wait_for_selected(window, "app!grow")
    window.keys("Right")
    single = window.row("AllocTime 2.0")
    assert single["selected"] and "FreeTime 2.5" in single["text"] and single["cells"]["Size"] == "8 MB"
    window.keys("Return")
    window.wait(lambda state: 1.9e9 < state["range"][0] < 2e9 and 2.5e9 < state["range"][1] < 2.6e9)
    assert window.selected()["text"] == single["text"]
    window.keys("Left", "Left", "Left")
    wait_for_selected(window, "app!parse")


def test_filters_apply_to_table_and_graph_and_undo(launch, small):
    window = launch(small)
    window.search("parse")
    window.choose(window.row("parse"), "Filter Out Selection", button=3)
    wait_for_total(window, "3.10 MB")
    assert window.panel()["peak"] == 3 << 20
    window.wait_for_text("parse")
    window.click("Undo Filter")
    wait_for_total(window, "11.10 MB")
    window.choose(window.row("draw"), "Filter To Selection", button=3)
    wait_for_total(window, "1 MB")
    assert window.panel()["peak"] == 1 << 20
    window.keys("ctrl+z")
    wait_for_total(window, "11.10 MB")
    window.keys("ctrl+shift+z")
    wait_for_total(window, "1 MB")
    window.click("Clear Filter")
    wait_for_total(window, "11.10 MB")


def test_headers_sort_and_regroup_across_the_gold_bar(launch, small):
    window = launch(small)
    wait_for_rows(window, "Transient", "Impacting")
    window.click(window.header("Count"))
    wait_for_rows(window, "Impacting", "Transient")
    window.click(window.header("Count"))
    wait_for_rows(window, "Transient", "Impacting")

    window.drag(window.point(window.header("Impacting Type")), window.point(window.header("Size"), 0.9))
    values = ["Count", "Impacting Size", "Size", "Impacting Type"]
    wait_for_columns(window, ["Process", "Handle", "Stack"], values)
    assert window.row("main")["cells"]["Size"] == "11.10 MB"
    window.drag(window.point(window.header("Impacting Type")), window.point(window.header("Process"), 0.1))
    wait_for_columns(window, ["Impacting Type", "Process", "Handle", "Stack"], values[:3])

    window.choose(window.header("Handle"), "Remove Handle", button=3)
    window.choose(window.header("Process"), "Group By", "Function", button=3)
    wait_for_columns(window, ["Impacting Type", "Process", "Function", "Stack"], values[:3])


def test_keys_work_after_a_submenu(launch, small):
    window = launch(small)
    for number, path in enumerate([("Main Menu", "Style", "Light"), (window.header("Process"), "Show Column", "Peak")]):
        window.choose(*path, button=3 if number else 1)
        window.keys("ctrl+k")
        window.find(f"Analysis {number + 2}")


def test_headers_work_by_keyboard(launch, small):
    window = launch(small)
    window.row("app")
    window.keys("ctrl+h", "Right", "ctrl+Left")
    wait_for_columns(window, ["Handle", "Process", "Impacting Type", "Stack"], ["Count", "Impacting Size", "Size"])
    window.keys("Delete")
    wait_for_columns(window, ["Process", "Impacting Type", "Stack"], ["Count", "Impacting Size", "Size"])


def test_search_by_text_and_by_query(launch, small):
    window = launch(small)
    window.row("app")
    window.search("GROW")
    window.wait(lambda _: window.selected()["cells"]["Size"] == "8 MB")
    window.keys("F3")
    window.wait(lambda _: window.selected()["cells"]["Size"] == "1 MB")
    window.keys("shift+F3")
    window.wait(lambda _: window.selected()["cells"]["Size"] == "8 MB")
    window.search("[Count]:=100")
    wait_for_selected(window, "app!leak<b>&")
    window.search("std::nothing")
    window.wait_for_text("No row in this range matches")
    window.search("[Size]:<2MB")
    window.click("Filter to Matches")
    wait_for_total(window, "1.10 MB")


def test_copy_and_export(launch, small, tmp_path):
    window = launch(small)
    window.click(window.row("Transient"))
    window.click(window.row("Impacting"), holding="ctrl")
    window.keys("ctrl+c")
    assert until(window.clipboard, window.summary).splitlines() == [
        "Process\tHandle\tImpacting Type\tStack\tCount\tImpacting Size\tSize",
        "app\tmalloc\tTransient\t\t2\t0 B\t9 MB",
        "app\tmalloc\tImpacting\t\t101\t2.10 MB\t2.10 MB",
    ]
    window.keys("shift+Right", "ctrl+shift+c")
    until(lambda: window.clipboard() == "app!setup\napp!main\n", window.clipboard)

    window.choose("Graph Menu", "Export Table…")
    window.answer(str(tmp_path / "out.csv"))
    window.wait_for_text("Saved out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").open()))
    assert len(rows) == window.panel()["n_rows"]
    assert {row["Stack"]: row["Size"] for row in rows}["app!main;app!setup"] == str(2 << 20)


def test_inverted_stacks_and_callers(launch, small):
    window = launch(small)
    window.click(window.row("Transient"))
    window.choose("Graph Menu", "Inverted Stacks")
    window.keys("ctrl+t", "Right")
    wait_for_selected(window, "app!grow")
    assert window.selected()["cells"]["Size"] == "9 MB"
    window.click("Back to Top-Down Stacks")
    window.search("grow")
    wait_for_selected(window, "app!grow")
    window.choose(window.selected(), "View Callers", button=3)
    window.find("Callers of app!grow")
    wait_for_rows(window, "app!grow", "app!parse", "app!draw")
    assert [window.row(name)["cells"]["Size"] for name in ("grow", "parse", "draw")] == ["9 MB", "8 MB", "1 MB"]


def test_stack_tags_group_the_rows(launch, small, tmp_path):
    tags = tmp_path / "app.stacktags"
    tags.write_text('<Tag Name=""><Tag Name="Growing"><Entrypoint Module="app" Method="gr*"/></Tag></Tag>')
    window = launch(small)
    window.choose("Graph Menu", "Load Stack Tags…")
    window.answer(str(tags))
    assert window.row("Growing")["cells"]["Size"] == "9 MB"


def test_own_presets_last(launch, small, large):
    with launch(small) as window:
        window.choose(window.header("Handle"), "Remove Handle", button=3)
        window.choose("Presets", "Save Preset…")
        window.answer("No_handle <mine>")
        window.find("No_handle <mine>")
    window = launch(large)
    window.header("Handle")
    window.choose("Presets", "No_handle <mine>")
    wait_for_columns(window, ["Process", "Impacting Type", "Stack"], ["Count", "Impacting Size", "Size"])


def test_a_preset_that_replaces_the_default_serves_from_the_start(launch, small, tmp_path):
    """A small trace is read before GTK has started."""
    with launch(small) as window:
        window.choose(window.header("Handle"), "Remove Handle", button=3)
        window.choose("Presets", "Save Preset…")
        window.answer("Outstanding Size by Process and Handle")
        window.wait_for_text("Saved the preset")
    other = tmp_path / "other"
    other.write_bytes(small.read_bytes())
    wait_for_columns(launch(other), ["Process", "Impacting Type", "Stack"], ["Count", "Impacting Size", "Size"])


def test_a_million_rows_keep_their_place_through_a_zoom(launch, large):
    window = launch(large)
    window.click(window.row("Impacting"))
    window.keys("shift+Right", "Right", "End", "Page_Up", "Page_Up")
    window.wait(lambda state: state["panels"][0]["n_rows"] > 1_000_000 and "#" in window.selected()["text"])
    before = window.selected()
    window.set_range(7, 9)
    window.wait(lambda state: state["panels"][0]["totals"][0]["cells"]["Count"] == "1,000,001")
    assert window.selected() == before
