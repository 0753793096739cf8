"""`tidemark-cli diff`: traces, ranges and snapshots."""

import csv
import io
import json
import re
import shutil
import subprocess

import pytest

from support import cli
from support.heaptrack import heaptrack_recorder
from support.paths import CORPUS
from support.planted import LEAKY
from support.recording import record

needs_heaptrack = pytest.mark.skipif(not shutil.which("heaptrack_print"), reason="no heaptrack")


def diff(*arguments):
    csv.field_size_limit(1 << 30)
    return list(csv.DictReader(io.StringIO(cli.run("diff", *arguments, "--table", "heap", "-f", "csv").stdout)))


def changes(rows, key=lambda row: row["stack"].split(";")[-2]):
    differences = {key(row): (int(row["count-difference"]), int(row["size-difference"])) for row in rows}
    return {name: change for name, change in differences.items() if change != (0, 0)}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return record(tmp_path_factory.mktemp("old"), LEAKY, "leak", 10).trace


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return record(tmp_path_factory.mktemp("new"), LEAKY, "leak", 35).trace


@pytest.fixture(scope="module")
def snapshots(tmp_path_factory):
    return record(tmp_path_factory.mktemp("snapshots"), LEAKY, "snapshots", 5).trace


def test_measures(old, new):
    assert changes(diff(old, new)) == {"leaky!forget_requests": (25, 250_000)}
    assert changes(diff(new, old)) == {"leaky!forget_requests": (-25, -250_000)}
    assert changes(diff(old, new, "--measure", "allocated")) == {
        "leaky!use_scratch": (25, 50_000_000),
        "leaky!forget_requests": (25, 250_000),
    }
    [peak] = diff(old, new, "--measure", "peak")
    assert (peak["baseline-size"], peak["size"]) == ("2000000", "2000000")


def test_renamed_program_behind_a_wrapper(tmp_path, old):
    renamed = shutil.copy(LEAKY, tmp_path / "leaky-2")
    assert changes(diff(old, record(tmp_path, renamed, "leak", 11).trace)) == {"leaky-2!forget_requests": (1, 10_000)}
    wrapped = record(tmp_path, "sh", "-c", f"{LEAKY} leak 12; true").trace
    assert changes(diff(old, wrapped, "--filter", "process-name=leaky")) == {"leaky!forget_requests": (2, 20_000)}


def test_fail_above(old, new):
    assert cli.run("diff", old, new, "-t", "heap", "--fail-above", 250_000).stderr == ""
    cli.run("diff", new, old, "-t", "heap", "--fail-above", 0)
    failed = cli.run("diff", old, new, "-t", "heap", "--fail-above", "244 kb", "--limit", 1, status=1)
    assert "grew by 250000 bytes" in failed.stderr
    assert re.search(r"\+244.14 KB +leaky!forget_requests", failed.stdout)
    assert "forget_settings" not in failed.stdout


def test_fail_above_refuses_an_empty_recording(tmp_path, old):
    empty = record(tmp_path, "true").trace
    assert "no heap table" in cli.run("diff", old, empty, "-t", "heap", "--fail-above", "1MB", status=1).stderr
    assert cli.total(diff(old, empty), "size-difference") == -400_000


def test_snapshots(snapshots):
    between = snapshots, "--baseline-at", "before", "--at", "after"
    by_type = diff(*between, "--group-by", "handle,allocated-type")
    assert changes(by_type, lambda row: (row["handle"], row["allocated-type"])) == {
        ("malloc", ""): (5, 50_000),
        ("graph", "Node"): (5, 240),
        ("graph", "Edge"): (-4, -64),
    }
    assert cli.total(diff(*between, "--group-by", ""), "size-difference") == 50_000
    assert cli.total(diff(snapshots, "--baseline-at", "before", "-g", "process"), "size-difference") == 60_000
    live = cli.report(snapshots, "heap", "handle", "--at", "after", "--filter", "handle=graph")
    assert cli.total(live, "size") == 5 * 48 + 6 * 16


def test_ranges(snapshots):
    [row] = diff(snapshots, "--baseline-to", "before", "--from", "before", "--to", "after", "-g", "process")
    assert (row["baseline-size"], row["size"]) == ("300000", "50000")


def test_formats_agree(old, new):
    rows = diff(old, new)
    listed = json.loads(cli.run("diff", old, new, "-t", "heap", "-f", "json").stdout)
    assert [{key: str(value) for key, value in row.items()} for row in listed] == rows
    folded = cli.run("diff", old, new, "-t", "heap", "-f", "folded").stdout.splitlines()
    assert folded == [f"leaky;{row['stack']} {row['baseline-size']} {row['size']}" for row in rows]
    assert diff(old, new, "--limit", 1, "--reverse") == rows[-1:]


@pytest.mark.parametrize("arguments, message", [
    (["a"], "two traces"),
    (["a", "b", "--measure", "size"], "retained, allocated, peak"),
    (["a", "b", "--fail-above", "lots"], "--fail-above"),
    (["a", "b", "--columns", "peak"], "--measure"),
    (["a", "--baseline-at", "1", "--baseline-to", "2"], "cannot go with"),
])
def test_wrong_calls(arguments, message):
    assert message in cli.run("diff", *arguments, "--table", "heap", status=2).stderr


def heaptrack_difference(folder, baseline, trace, cost):
    """The total of the stacks that `heaptrack_print --diff` writes."""
    options = ["--disable-builtin-suppressions", "--disable-embedded-suppressions", "--flamegraph-cost-type", cost]
    command = ["heaptrack_print", trace, "--diff", baseline, *options, "-F", folder / "stacks"]
    subprocess.run(command, check=True, capture_output=True)
    return [line.rsplit(" ", 1) for line in (folder / "stacks").read_text().splitlines()]


@needs_heaptrack
@pytest.mark.parametrize("cost, measure, column", [
    ("leaked", "retained", "size-difference"),
    ("allocations", "allocated", "count-difference"),
    ("peak", "peak", "size-difference"),
])
def test_agrees_with_heaptrack(tmp_path, cost, measure, column):
    for count in 10, 400:
        command = [heaptrack_recorder(), "-o", tmp_path / str(count), LEAKY, "leak", str(count)]
        subprocess.run(command, check=True, capture_output=True)
    traces = [next(tmp_path.glob(f"{count}.*")) for count in (10, 400)]
    theirs = heaptrack_difference(tmp_path, *traces, cost)
    ours = diff(*traces, "--measure", measure)
    assert any(int(row[column]) for row in ours)
    for function in "forget_requests", "forget_settings", "use_scratch", "":
        expected = sum(int(value) for stack, value in theirs if function in stack)
        assert cli.total([row for row in ours if function in row["stack"]], column) == expected


@needs_heaptrack
@cli.needs_corpus
def test_agrees_with_heaptrack_on_unlike_programs():
    traces = [CORPUS / "heaptrack" / f"heaptrack.{name}" for name in ("david.18594.gz", "heaptrack_gui.99454.zst")]
    [retained] = diff(*traces, "--group-by", "")
    [allocated] = diff(*traces, "--group-by", "", "--measure", "allocated")
    command = ["heaptrack_print", traces[1], "--diff", traces[0], "--disable-builtin-suppressions", "-p0", "-a0", "-T0"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert f"calls to allocation functions: {allocated['count-difference']} " in printed
    assert f"total memory leaked: {int(retained['size-difference']) / 1e6:.2f}M" in printed
