"""memory-test-app gives the numbers of the exercise that it replays; and custom heaps."""

import subprocess

import pytest

from support import cli
from support.paths import DEMO
from support.recording import HEADERS, PROGRAMS, compile_program, functions, record, scenario

MB = 1 << 20


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return record(tmp_path_factory.mktemp("demo"), DEMO, "--seconds", 1.5)


def spikes(demo):
    rows = demo.rows("commit", "alloc-time,free-time", "--filter", "stack=ManipulateTemporaryBuffer")
    assert len(rows) == 10
    return sorted(rows, key=lambda row: float(row["alloc-time"]))


def figures(row):
    return int(row["count"]), int(row["impacting-size"]), int(row["size"])


def test_step(demo):
    around = "--from", spikes(demo)[4]["alloc-time"], "--to", spikes(demo)[6]["alloc-time"]
    rows = cli.report(demo.trace, "commit", "impacting-type,stack", *around, "--filter", "impacting-type=Impacting")
    assert [(functions(row)[-1], figures(row)) for row in rows] == [("main", (1, 10 * MB, 10 * MB))]


def test_last_four_spikes(demo):
    around = "--from", spikes(demo)[6]["alloc-time"], "--to", float(spikes(demo)[9]["free-time"]) + 1e-6
    [row] = cli.report(demo.trace, "commit", "impacting-type,stack", *around, "--filter", "impacting-type=Transient")
    assert functions(row)[-3:] == ["main", "Operation1", "ManipulateTemporaryBuffer"]
    assert figures(row) == (4, 0, 40 * MB)


def test_leak(demo):
    [row] = cli.report(demo.trace, "heap", "impacting-type,stack", "--filter", "stack=InnerLoopOperation")
    assert functions(row)[-2:] == ["main", "InnerLoopOperation"]
    assert figures(row) == (960, 960 * 40, 960 * 40)


def test_document_is_in_both_tables(demo):
    for table in "heap", "commit":
        [row] = demo.rows(table, "free-time", "--filter", "stack=LoadDocument")
        assert 4 * MB <= int(row["size"]) <= 4 * MB + 4096
        assert float(row["free-time"]) < float(spikes(demo)[0]["alloc-time"])


def test_pool(demo):
    assert [row["handle"] for row in demo.of_size(8192, "handle")] == ["malloc"]
    [row] = cli.report(demo.trace, "heap", "allocated-type,stack", "--filter", "handle=MyCustomHeap")
    assert (row["allocated-type"], figures(row)) == ("Foo", (3, 24, 24))
    assert functions(row)[-1].endswith("::allocate")
    assert demo.notices() == ""


@pytest.mark.parametrize("flags", [None, ["-O0", "-std=c++11", "-fno-pie", "-no-pie"]], ids=["built", "fixed-address"])
def test_custom_heaps(tmp_path, flags):
    program = compile_program(tmp_path, "cxx.cpp", *flags) if flags else PROGRAMS / "record-cxx"
    recording = record(tmp_path, program, "custom-heaps")
    found = set()
    for handle in "Sprites", "Numbers", "Windows":
        for row in recording.rows("heap", "allocated-type,freed-by,stack", "--filter", f"handle={handle}"):
            assert functions(row)[-1] == "custom_heaps"
            found.add((handle, int(row["size"]), row["allocated-type"], row["freed-by"]))
    assert found == {
        ("Sprites", 48, "game::Sprite", "destroy"),
        ("Sprites", 11, "", "realloc"),
        ("Sprites", 12, "", "free"),
        ("Numbers", 20, "unsigned int", ""),
        ("Windows", 21, "", "realloc"),
        ("Windows", 22, "", "free"),
        ("Windows", 23, "", "destroy"),
    }
    subprocess.run([program, "custom-heaps"], check=True)


def test_marks(tmp_path):
    info = cli.run("info", scenario(tmp_path, "cxx", "custom-heaps").trace).stdout
    assert 'level "1"' in info and "loaded" in info


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "clang -xc -std=c11", "clang++ -xc++ -std=c++20"])
def test_headers_compile_strictly(tmp_path, compiler):
    source = """#include <VSCustomNativeHeapEtwProvider.h>
        __declspec(allocator) void *take(void);
        int main(void) { return (int)CloseHeapTracker(OpenHeapTracker("heap")); }\n"""
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{HEADERS}", "-", "-o", tmp_path / "program"]
    subprocess.run([*compiler.split(), *flags], input=source, text=True, check=True)
    subprocess.run([tmp_path / "program"], check=True)
