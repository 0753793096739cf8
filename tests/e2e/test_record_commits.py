"""The commit table of a recording."""

import re
import subprocess

import pytest

from support import cli
from support.recording import PROGRAMS, functions, record, scenario

MB = 1 << 20
PAGE = 4096


@pytest.fixture(scope="module")
def meanings(tmp_path_factory):
    return scenario(tmp_path_factory.mktemp("commits"), "commits", "meanings")


@pytest.mark.parametrize(
    "function, kind, expected",
    [
        ("big_malloc", "allocator", [(10 * MB + PAGE, "realloc"), (20 * MB + PAGE, "free")]),
        ("reserve_then_commit", "direct", [(MB, ""), (MB, ""), (MB, "free")]),
        ("not_commits", "direct", []),
        ("remap", "direct", [(5 * MB, "realloc"), (7 * MB, "")]),
        ("move_break", "direct", [(MB, ""), (MB, "free")]),
        ("through_syscall", "direct", [(PAGE, "")]),
        ("with_protection_key", "direct", [(MB, ""), (MB, "free")]),
    ],
)
def test_meanings(meanings, function, kind, expected):
    rows = [row for row in meanings.rows("commit", "freed-by,commit-kind,stack") if function in functions(row)]
    assert sorted((int(row["size"]), row["freed-by"]) for row in rows) == expected
    assert all(row["commit-kind"] == kind for row in rows)


def test_big_malloc_has_one_stack_in_both_tables(meanings):
    [block] = meanings.of_size(10 * MB)
    [commit] = meanings.rows("commit", "stack", "--filter", f"size={10 * MB + PAGE}")
    assert block["stack"] == commit["stack"]
    assert functions(block)[-1] == "big_malloc"


def test_threads_have_stacks_and_arenas(meanings):
    assert len(meanings.rows("commit", "stack", "--filter", "commit-kind=stack")) == 1
    arena = meanings.rows("commit", "commit-kind", "--filter", "stack=fill_arena")
    assert {row["commit-kind"] for row in arena} == {"allocator"}
    assert 100 * 50000 < cli.total(arena, "size") < 100 * 50000 + MB


def test_ranges_that_pass_between_threads(tmp_path):
    rows = cli.report(
        scenario(tmp_path, "commits", "racing-threads").trace, "commit", "freed-by", "--filter", "stack=map_and_move"
    )
    found = {row["freed-by"]: (int(row["count"]), int(row["size"])) for row in rows}
    assert found == {"realloc": (16000, 16000 * PAGE), "free": (16000, 16000 * 3 * PAGE)}


def replay_strace(log):
    """The bytes ever committed, and those still committed at the end."""
    anonymous, committed, n_commits, end = set(), set(), 0, 0

    def pages(start, size):
        return set(range(start // PAGE, -(-(start + size) // PAGE)))

    for call, text, result in re.findall(r"^(\w+)\((.*)\) += (0x\w+|0)\n(?! > \S*ld-linux)", log, re.M):
        arguments, result = text.split(", "), int(result, 0)
        gone, new = set(), set()
        if call == "brk":
            before, end = -(-(end or result) // PAGE), result
            gone, new = set(range(-(-end // PAGE), before)), set(range(before, -(-end // PAGE)))
        elif call == "mmap":
            if "MAP_PRIVATE" in text and "MAP_ANONYMOUS" in text:
                anonymous |= pages(result, int(arguments[1]))
                new = pages(result, int(arguments[1])) if "PROT_WRITE" in text else set()
        else:
            span = pages(int(arguments[0], 0), int(arguments[1]))
            if call == "mprotect" and "PROT_WRITE" in text:
                new = span & anonymous
            else:
                new = pages(result, int(arguments[2])) if call == "mremap" and span <= committed else set()
                gone = span
            if call != "mprotect":
                anonymous = anonymous - span | new
        committed -= gone
        n_commits += len(new - committed)
        committed |= new
    return n_commits * PAGE, len(committed) * PAGE


def test_commits_are_straces(tmp_path):
    """strace watches a plain run. Its stacks tell the dynamic loader's own calls, which are left out."""
    script = "b = bytearray()\nfor n in range(300): b += bytes(100000); c = [str(i) for i in range(n * 50)]"
    command = ["/usr/bin/python3", "-S", "-c", script]
    log = tmp_path / "log"
    options = {"env": {"PYTHONHASHSEED": "0"}, "stdin": subprocess.DEVNULL}
    tracer = ["setarch", "-R", "strace", "-k", "-o", log, "-e", "trace=mmap,munmap,mprotect,mremap,brk"]
    subprocess.run([*tracer, *command], check=True, capture_output=True, **options)
    ever, at_end = replay_strace(log.read_text())

    recording = record(tmp_path, "setarch", "-R", *command, **options)
    rows = cli.report(recording.trace, "commit", "process", "--filter", "process-name=python3")
    assert ever > 100 * MB
    assert (cli.total(rows, "size"), cli.total(rows, "impacting-size")) == (ever, at_end)


def test_tables_can_be_left_out(tmp_path):
    for option, missing, present in ("--no-heap", "heap", "commit"), ("--no-commits", "commit", "heap"):
        trace = tmp_path / f"{present}.tidemark"
        cli.run("record", option, "-o", trace, PROGRAMS / "record-commits", "meanings")
        assert cli.report(trace, present, "process")
        assert "record-commits" not in cli.run("report", trace, "--table", missing, status=None).stdout
