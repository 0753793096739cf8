"""The heap table of a recording: every allocator, thread and kind of stack."""

import re
import shutil
import subprocess
from collections import Counter

import pytest

from support import cli
from support.heaptrack import heaptrack_recorder, heaptrack_summary
from support.recording import PROGRAMS, compare_with_libunwind, compile_program, functions, record, scenario

ALLOCATORS = {"glibc": [], "jemalloc": ["-ljemalloc"], "mimalloc": ["-lmimalloc"], "tcmalloc": ["-ltcmalloc_minimal"]}
PYTHON = ["/usr/bin/python3", "-c", "import json, decimal, sqlite3; json.dumps([str(n) for n in range(50000)])"]
SQLITE = ["sqlite3", ":memory:", "create table t as select hex(value) h from generate_series(1, 9999) order by h"]


def fates(recording, function):
    rows = recording.rows("heap", "freed-by,stack")
    return {(int(row["size"]), row["freed-by"]) for row in rows if function in functions(row)[-1]}


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_malloc_family(tmp_path, allocator):
    program = compile_program(tmp_path, "heap.c", "-Wl,--no-as-needed", *ALLOCATORS[allocator])
    recording = record(tmp_path, program, "family")
    never_freed = {(size, "") for size in (1001, 100004, 1005, 1024, 1007, 1008, 4096, 1009, 1010)}
    assert fates(recording, "family") == never_freed | {(1002, "free"), (1003, "realloc")}
    assert recording.notices() == ""
    assert "allocator" in {row["commit-kind"] for row in recording.rows("commit", "commit-kind")}


@pytest.mark.parametrize("flags", [*ALLOCATORS.values(), ["-static-libstdc++"]], ids=[*ALLOCATORS, "static"])
def test_new_and_delete(tmp_path, flags):
    program = compile_program(tmp_path, "cxx.cpp", "-Wl,--no-as-needed", *flags)
    recording = record(tmp_path, program, "operators")
    assert fates(recording, "operators") == {(7001, "free"), (7002, "free"), (7003, "free"), (7004, ""), (7168, "free")}
    assert recording.notices() == ""


@pytest.mark.parametrize("binding", ["lazy", "now"])
@pytest.mark.parametrize("allocator, probed", [("jemalloc", "100"), ("tcmalloc", "010"), ("mimalloc", "001")])
def test_allocators_own_interface(tmp_path, allocator, probed, binding):
    program = compile_program(tmp_path, "allocators.c", f"-Wl,--no-as-needed,-z,{binding}", *ALLOCATORS[allocator])
    recording = record(tmp_path, program, "own-interface")
    rows = [row for row in recording.rows("heap", "freed-by,stack") if functions(row)[-1] == f"use_{allocator}"]
    assert sorted((int(row["size"]), row["freed-by"]) for row in rows) == [
        (8001, "free"), (8002, "free"), (8003, "realloc"), (8003, "realloc"), (8004, "free"), (8005, ""),
    ]
    assert (recording.output, recording.notices()) == (f"{probed}\n", "")


def test_absent_allocators_stay_absent(tmp_path):
    assert scenario(tmp_path, "allocators", "own-interface").output == "000\n"


@pytest.mark.parametrize("name", ["deep-binding", "by-handle"])
def test_calls_bound_straight_to_libc(tmp_path, name):
    recording = scenario(tmp_path, "allocators", name)
    assert [row["freed-by"] for row in recording.of_size(8006, "freed-by")] == ["free"]
    assert [functions(row)[-1] for row in recording.of_size(5000)] == ["plugin_entry"] * (name == "deep-binding")
    assert recording.notices() == ""


def test_what_cannot_be_seen_gets_a_notice(tmp_path):
    assert "with dlmopen" in scenario(tmp_path, "allocators", "own-namespace").notices()
    assert "libmimalloc.so.2 was loaded after" in scenario(tmp_path, "allocators", "late-allocator").notices()
    program = compile_program(tmp_path, "allocators.c", "-Wl,--no-as-needed", "-lmimalloc")
    assert "mi_heap_destroy" in record(tmp_path, program, "destroyed-heap").notices()


def test_go_program_gets_a_notice(tmp_path):
    note = tmp_path / "note.s"
    note.write_text('.section .note.go.buildid, "a", @note; .balign 4; .long 4, 4, 4; .ascii "Go\\0\\0name"\n')
    program = compile_program(tmp_path, "processes.c", str(note), "-Wl,-z,noexecstack")
    assert f"{program} is written in Go" in record(tmp_path, program, "leak", 1).notices()


def test_failed_new_throws(tmp_path):
    recording = scenario(tmp_path, "cxx", "out-of-memory")
    assert recording.output == "handler\ncaught\n"
    assert len(recording.of_size(7005)) == 1


def test_programs_own_operators_stay_in_use(tmp_path):
    recording = record(tmp_path, compile_program(tmp_path, "cxx.cpp", "-DOWN_OPERATORS"), "operators")
    assert {(7001 + 16, "free"), (7002 + 16, "free"), (7004 + 16, "")} <= fates(recording, "operators")


def test_a_c_programs_plugin_keeps_its_own_operators(tmp_path):
    plugin = compile_program(tmp_path, "cxx.cpp", "-DOWN_OPERATORS", "-shared", "-fPIC")
    script = f"from ctypes import *; CDLL('{plugin}').main(2, (c_char_p * 3)(b'', b'operators'))"
    recording = record(tmp_path, PYTHON[0], "-c", script)
    assert {(7001 + 16, "free"), (7002 + 16, "free"), (7004 + 16, "")} <= fates(recording, "operators")


def test_exceptions_pass_through_recorded_frames(tmp_path):
    recording = scenario(tmp_path, "cxx", "exceptions")
    assert recording.output == "." * 100
    rows = cli.report(recording.trace, "heap", "freed-by", "--filter", "stack=throw_from")
    assert [(row["freed-by"], row["count"]) for row in rows] == [("free", "600")]


def test_allocation_while_the_loader_is_locked(tmp_path):
    stacks = [functions(row) for row in scenario(tmp_path, "heap", "loader-lock").of_size(3001)]
    assert [stack[-1] for stack in stacks] == ["leak_once"] * 2
    assert any({"leak_twice", "leak_in_handler"} <= set(stack) for stack in stacks)


def test_errno_is_kept(tmp_path):
    assert scenario(tmp_path, "heap", "errno").errors == ""


def test_addresses_that_pass_between_threads(tmp_path):
    recording = scenario(tmp_path, "heap", "trading-threads")
    rows = cli.report(recording.trace, "heap", "thread,freed-by", "--filter", "stack=trade")
    assert len({row["thread"] for row in rows}) == 8
    assert cli.total(rows, "count") == 2 * 8 * 20000
    assert cli.total([row for row in rows if row["freed-by"] == "realloc"], "count") == 8 * 20000 - 16
    assert cli.total(rows, "impacting-size") == 0
    assert recording.notices() == ""


def test_thread_churn(tmp_path):
    recording = scenario(tmp_path, "heap", "thread-churn")
    assert len(recording.of_size(3001)) == 16000
    assert recording.notices() == ""


def test_allocation_in_signal_handlers(tmp_path):
    recording = scenario(tmp_path, "heap", "signals")
    in_handler, in_loop = map(int, recording.output.split())
    rows = recording.of_size(401)
    assert len(rows) == in_handler
    assert all("main" in functions(row) and "libtidemark" not in row["stack"] for row in rows)
    assert cli.total(cli.report(recording.trace, "heap", "process", "--filter", "size=101"), "count") == in_loop
    assert recording.notices() == ""


def test_longjmp_out_of_the_recorder(tmp_path):
    assert [functions(row)[-1] for row in scenario(tmp_path, "heap", "jumps").of_size(3002)] == ["jumps"] * 100


def test_deep_stacks(tmp_path):
    recording = scenario(tmp_path, "heap", "deep", 1000)
    assert sorted(functions(row).count("recurse") for row in recording.of_size(3003)) == [3, 1000]
    assert recording.notices() == ""

    recording = scenario(tmp_path, "heap", "deep", 5000)
    assert sorted(functions(row).count("recurse") for row in recording.of_size(3003)) == [3, 4096]
    assert "deeper than 4096" in recording.notices()


def test_alloca_and_realigned_frames(tmp_path):
    recording = scenario(tmp_path, "heap", "odd-frames")
    for size, path in {3004: "with_alloca", 3005: "detour;with_alloca", 3006: "realigned"}.items():
        stacks = Counter(";".join(functions(row)) for row in recording.of_size(size))
        assert list(stacks.values()) == [31]
        assert re.fullmatch(f"_start;.*;main;.*odd_frames;{path};leaf", *stacks)


def test_remembered_stacks_are_told_apart(tmp_path):
    rows = scenario(tmp_path, "heap", "look-alikes").rows("heap", "stack")
    found = Counter((int(row["size"]), ";".join(functions(row)).partition("look_alikes;")[2]) for row in rows)
    paths = {3004: "with_alloca", 3005: "detour;with_alloca", 3010: "by_left", 3011: "by_right"}
    assert (set(found), found.total()) == ({(size, f"{path};leaf") for size, path in paths.items()}, 2000)


def test_program_rebuilt_during_the_recording(tmp_path):
    for source in "processes.c", "heap.c":
        compile_program(tmp_path, source, "-Wl,--build-id=none")
    script = "cp processes app; ./app on-cue 0; sleep 0.2; rm app; cp heap app; ./app family"
    [row] = record(tmp_path, "sh", "-c", script, cwd=tmp_path, input="\n").of_size(1001)
    assert re.fullmatch("family|0x[0-9a-f]+", functions(row)[-1])


def test_coroutines(tmp_path):
    rows = scenario(tmp_path, "heap", "own-stacks").of_size(3007)
    assert [functions(row)[1:] for row in rows] == [["coroutine", "leaf"]] * 600


def test_wrong_unwind_table(tmp_path):
    [row] = scenario(tmp_path, "heap", "wrong-unwind-table").of_size(3008)
    assert functions(row) == ["lying_frame", "leaf"]


def test_libraries_that_take_turns_at_one_address(tmp_path):
    recording = record(tmp_path, PROGRAMS / "record-heap", "plugins", ".", cwd=PROGRAMS)
    for number in 0, 1:
        stacks = [row["stack"].split(";")[-2:] for row in recording.of_size(5000 + number)]
        assert stacks == [["record-heap!load_plugins", f"librecord-plugin-{number}.so!plugin_entry"]] * 300


def test_names_travel_with_the_trace(tmp_path):
    program = shutil.copy(PROGRAMS / "record-heap", tmp_path / "my program")
    recording = record(tmp_path, program, "family")
    shutil.copy(PROGRAMS / "record-commits", program)
    [row] = recording.of_size(1001, "stack,source")
    assert row["stack"].endswith("my program!family")
    assert re.search(r"heap\.c:\d+$", row["source"])


@pytest.mark.parametrize("command", [PYTHON, SQLITE], ids=["python", "sqlite"])
def test_stacks_are_libunwinds(command):
    n_allocations, n_different = compare_with_libunwind(command, {"PYTHONMALLOC": "malloc"})
    assert n_allocations > 5000
    assert n_different == 0


def test_counts_are_heaptracks(tmp_path):
    def counts(rows):
        command = [*SQLITE[:2], SQLITE[2].replace("9999", str(rows))]
        subprocess.run([heaptrack_recorder(), "-o", tmp_path / "peer", *command], capture_output=True, check=True)
        theirs = heaptrack_summary(tmp_path / "peer.zst")["calls to allocation functions"]
        return cli.total(cli.report(record(tmp_path, *command).trace, "heap", "process"), "count"), int(theirs)

    (ours_few, theirs_few), (ours_many, theirs_many) = counts(10), counts(99999)
    # heaptrack also counts what its own C++ library allocates at the start.
    assert abs(ours_few - theirs_few) <= 2
    assert ours_many - ours_few == theirs_many - theirs_few > 100
