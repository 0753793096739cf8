"""`tidemark-cli findings` on recordings."""

import csv
import io
import os
import shutil
import subprocess

import pytest

from support import cli
from support.paths import CLI, DEMO
from support.planted import LEAKY, findings, record_host
from support.recording import record

MB = 1 << 20


def summary(trace):
    return {(found["table"], found["kind"], found["frame"].partition("!")[2]): found for found in findings(trace)}


def shown_by(finding, *more):
    """The rows of the finding's own command, run by a shell."""
    environment = os.environ | {"PATH": f"{CLI.parent}:{os.environ['PATH']}"}
    command = " ".join([finding["command"], "--format csv", *more])
    return list(csv.DictReader(io.StringIO(subprocess.check_output(command, shell=True, env=environment, text=True))))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return record(folder, DEMO, "--seconds", 5).trace.rename(folder / "it's $a demo.tidemark")


def test_demo(demo):
    found = summary(demo)
    # On a loaded machine the document may come late enough to be a spike as well.
    found.pop(("heap", "spike", "LoadDocument"), None)
    assert list(found) == [
        ("commit", "peak", "main"),
        ("commit", "spike", "ManipulateTemporaryBuffer"),
        ("commit", "step", "main"),
        ("heap", "peak", "LoadDocument"),
        ("heap", "growth", "InnerLoopOperation"),
    ]
    peak, spikes, step, _, leak = found.values()
    assert [part["bytes"] for part in peak["parts"]] == [20 * MB, 10 * MB]
    assert (spikes["count"], spikes["bytes"]) == (10, 10 * MB)
    assert spikes["title"].startswith("10 spikes of 10 MB, ")
    assert (step["bytes"], step["never-freed"]) == (10 * MB, 0)
    assert (leak["count"], leak["bytes"], leak["never-freed"]) == (960, 960 * 40, 960 * 40)
    assert leak["rate"] == pytest.approx(leak["bytes"] / (leak["to"] - leak["from"]), rel=0.01)


def test_commands_show_the_findings(demo):
    for finding in findings(demo):
        rows = shown_by(finding)
        assert finding["frame"] in {row["stack"].split(";")[-1] for row in rows}
        if finding["kind"] == "spike":
            assert cli.total(rows, "size") == finding["bytes"] * finding["count"]
        elif finding["kind"] == "peak":
            assert [int(row["size"]) for row in rows] == [part["bytes"] for part in finding["parts"]]
        else:
            assert cli.total(rows, "impacting-size") == finding["bytes"]


def test_text_has_what_json_has(demo):
    text = cli.run("findings", demo).stdout
    assert all(finding[key] in text for finding in findings(demo) for key in ("title", "sentence", "command"))


def test_leak_behind_a_wrapper_script(tmp_path):
    trace = record(tmp_path, "sh", "-c", f"{LEAKY} leak 100; true").trace
    leaks = [finding for finding in findings(trace) if finding["kind"] != "peak" and finding["never-freed"]]
    assert [(leak["process"], leak["frame"], leak["never-freed"]) for leak in leaks] == [
        ("leaky", "leaky!forget_requests", 1_000_000),
        ("leaky", "leaky!forget_settings", 300_000),
    ]
    assert cli.total(shown_by(leaks[0], "--columns size"), "size") == 1_000_000


def test_allocator_and_thread_stacks_are_not_blamed(tmp_path):
    trace = record(tmp_path, LEAKY, "grow", 600).trace
    commits = cli.report(trace, "commit", "commit-kind", "--filter", "stack=innocent")
    assert cli.total(commits, "impacting-size") > 10 * MB

    found = summary(trace)
    assert {(table, frame) for table, _, frame in found} == {("heap", "fill_cache")}
    assert "The allocator committed" in found["heap", "growth", "fill_cache"]["sentence"]


@pytest.mark.skipif(not shutil.which("perl"), reason="no perl")
@pytest.mark.parametrize("kind", ["growth", "spike", "step", ""])
def test_planted_in_a_real_program(tmp_path, kind):
    record_host(tmp_path / "trace", "perl", 1, 2, kind, 8 * MB)
    found = [(finding["kind"], finding["frame"]) for finding in findings(tmp_path / "trace")]
    assert [item for item in found if item[0] != "peak"] == [(kind, f"libplant.so!planted_{kind}")] * bool(kind)


def test_nothing_to_say(tmp_path):
    trace = record(tmp_path, "true").trace
    assert findings(trace) == []
    assert "No step, spike, growth or leak" in cli.run("findings", trace).stdout


def test_wrong_calls(tmp_path):
    assert "text, json" in cli.run("findings", "x", "--format", "csv", status=2).stderr
    assert "missing.tidemark" in cli.run("findings", tmp_path / "missing.tidemark", status=1).stderr
