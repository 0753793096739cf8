"""Findings, leaks, snapshots and comparisons in the window."""

import pytest

from support.cli import run
from support.recording import HEADERS
from support.symbols import tool

SOURCE = """
#include <stdlib.h>
#include <tidemark-heap.h>
void *kept[13];
void load(void) { for (int i = 0; i < 10; i++) kept[i] = malloc(1024); }
void edit(void) { for (int i = 10; i < 13; i++) kept[i] = malloc(4096); }
int main(void)
{
    load();
    tidemark_snapshot("loaded");
    edit();
    tidemark_mark("<edited> & saved");
    for (int i = 0; i < 4; i++)
        free(kept[i]);
    tidemark_snapshot("closed");
}
"""


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    tool("gcc", "-g", f"-I{HEADERS}", "-x", "c", "-", "-o", folder / "editor", text=SOURCE)
    run("record", "--no-commits", "-o", folder / "editor.tidemark", "--", folder / "editor")
    return folder / "editor.tidemark"


def retype(window, field, text):
    window.click(field)
    window.keys("ctrl+a")
    window.type(text)


def test_a_finding_zooms_filters_and_selects_its_stack(launch, demo):
    window = launch(demo)
    whole = window.state()["range"]
    window.click("Commit · ManipulateTemporaryBuffer")
    row = window.selected()
    assert row["text"] == "memory-test-app!ManipulateTemporaryBuffer"
    assert (row["cells"]["Count"], row["cells"]["Size"], row["cells"]["Impacting Size"]) == ("10", "100 MB", "0 B")
    assert window.panel()["totals"][0]["cells"]["Count"] == "10"

    tabs = window.texts().count("Finding")
    window.click(window.wait_for_text("Step of 10 MB"))
    window.wait(lambda state: state["panels"][0]["totals"][0]["cells"]["Impacting Size"] == "10 MB")
    start, end = window.state()["range"]
    assert end - start < (whole[1] - whole[0]) / 4
    assert window.texts().count("Finding") == tabs


def test_findings_are_reached_by_keyboard(launch, small):
    window = launch(small)
    window.find("Heap · parse")
    window.keys("ctrl+i", "Down", "Down", "Return")
    window.find("Finding")
    assert (window.selected()["text"], window.selected()["cells"]["Size"]) == ("app!leak<b>&", "100 KB")


def test_suppressed_leaks_are_shown_as_such(launch, small, tmp_path):
    (tmp_path / "known.supp").write_bytes(b"# accepted\r\nleak:setup\r\nnonsense\r\n")
    window = launch(small)
    window.choose("Leaks and Suppressions", "Show Leaks")
    window.wait(lambda state: state["panels"][0]["totals"][0]["cells"] == {"Count": "101", "Size": "2.10 MB"})

    window.choose("Main Menu", "Load Suppressions…")
    window.answer(str(tmp_path / "known.supp"))
    window.find("Some Lines Are No Suppressions")
    window.click("Close")
    window.find("2 MB suppressed")
    assert window.header("Suppressed By")["key"]
    assert window.row("setup")["cells"] == {"Count": "1", "Size": "2 MB"}


def test_what_was_live_at_a_snapshot_and_between_any_two(launch, marked):
    window = launch(marked)
    window.wait(lambda state: state["panels"] and all(text["text"] != "Looking…" for text in state["texts"]))
    window.click("closed")
    window.find("Live at closed")
    assert window.panel()["totals"][0]["cells"] == {"Count": "9", "Size": "18 KB"}
    assert window.selected()["text"] == "editor!edit"

    window.click("Compare “closed” with “<edited> & saved”")
    window.find("22 KB → 18 KB")
    window.find("editor!load")
    window.find("10 KB → 6 KB (-4 KB), count 10 → 6 (-4)")
    window.click("Baseline Time")
    window.click(window.wait_for_text("Live at loaded"))
    window.find("+8 KB")
    window.find("editor!edit")


def test_two_ranges(launch, small, tmp_path):
    window = launch(small)
    window.set_range(5, 10)
    window.wait(lambda state: state["range"][0] == 5e9)
    window.keys("ctrl+shift+n")
    window.find("2 MB → 100 KB")
    window.find("app!setup")
    window.keys("Down")
    window.find("app!leak<b>&")
    window.keys("Left")
    window.find("app!main")

    window.choose("Which Blocks of a Range Count", "Allocated")
    window.find("10 MB → 1.10 MB")
    retype(window, "Baseline Start", "1500ms")
    window.find("8 MB → 1.10 MB")
    window.choose("Grouping", "By Function")
    window.find("8 MB → 1 MB (-7 MB), count 1 → 1 (0)")

    window.click("Export as CSV…")
    window.answer(str(tmp_path / "out.csv"))
    window.wait_for_text("Saved as")
    ranges = ["--baseline-from", 1.5, "--baseline-to", 5, "--from", 5, "--to", 10, "--measure", "allocated"]
    expected = run("diff", small, "--table", "heap", "--group-by", "process-name,function", "-f", "csv", *ranges)
    assert (tmp_path / "out.csv").read_text() == expected.stdout


def test_headers_sort_a_comparison(launch, small):
    def wait_for_order(*functions):
        rows = [f"Row app!{function}" for function in functions]
        window.wait(lambda state: [item["text"] for item in state["texts"] if item["text"] in rows] == rows)

    window = launch(small)
    window.set_range(5, 10)
    window.wait(lambda state: state["range"][0] == 5e9)
    window.keys("ctrl+shift+n")
    window.choose("Which Blocks of a Range Count", "Allocated")
    wait_for_order("parse", "setup", "draw", "leak<b>&")
    window.click("Size")
    wait_for_order("draw", "leak<b>&", "parse", "setup")
    window.click("Names")
    wait_for_order("draw", "leak<b>&", "parse", "setup")
    window.click("Names")
    wait_for_order("setup", "parse", "leak<b>&", "draw")
    window.keys("ctrl+Left", "ctrl+Up")
    wait_for_order("leak<b>&", "draw", "setup", "parse")


def test_two_traces(launch, small, large, tmp_path):
    (tmp_path / "junk").write_text("not a trace")
    window = launch(large)
    window.choose("Main Menu", "Compare with Another Trace…")
    window.answer(str(tmp_path / "junk"))
    window.wait_for_text("junk: ")

    window.click("Baseline Trace")
    window.answer(str(small))
    window.find("100 KB → 976.56 MB (+976.46 MB), count 100 → 1,000,000 (+999,900)")
    window.click("Swap Sides")
    window.find("-976.46 MB")


def test_comparisons_may_close_while_they_are_computed(launch, small, large):
    window = launch(large)
    window.panel()
    window.keys(*["ctrl+shift+n", "ctrl+w"] * 5, "ctrl+shift+n", "ctrl+o")
    window.answer(str(small))
    window.wait(lambda state: state["title"].startswith(small.name))
    assert "Comparison" not in window.texts()
    window.keys("ctrl+shift+n")


def test_deep_stacks_scroll_and_their_boxes_select(launch, tmp_path):
    depth = 100
    lines = ["v 10400 3", "X app", "I 1000 100000", "s 3 app", *(f"s 4 f{i:03}" for i in range(depth))]
    lines += [f"i {i + 1:x} 1 {i + 2:x}" for i in range(depth)] + [f"t {i + 1:x} {i:x}" for i in range(depth)]
    (tmp_path / "deep").write_text("\n".join([*lines, f"a 400 {depth:x}", "c 1", "+ 0", "c 64", ""]))
    window = launch(tmp_path / "deep")
    window.panel()
    window.keys("ctrl+shift+n")
    window.find("app!f099")
    assert "without a current allocation" not in window.log.read_text()

    x, y = window.point(window.find("Grouping"), down=1)
    window.click((x, y + 40))
    window.wait(lambda state: any("app!f080" < text["text"] < "app!f099" for text in state["texts"]))
