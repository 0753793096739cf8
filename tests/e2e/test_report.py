"""The options and formats of `tidemark-cli report`, held against sums worked out here."""

import gzip
import json
import re
import subprocess
from collections import Counter

import pytest

from support.cli import report, run, total
from support.etl_writer import EtlWriter
from support.known_heap import Block, random_blocks, size_by_stack, write_heap
from support.paths import CLI

BLOCKS = random_blocks(seed=1, count=3000)


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return write_heap(tmp_path_factory.mktemp("report") / "known.heaptrack", BLOCKS)


def heap(trace, *arguments, **options):
    return run("report", trace, "--table", "heap", *arguments, **options).stdout


def by_stack(trace, *arguments):
    rows = report(trace, "heap", "stack", *arguments)
    sizes = {tuple(row["stack"].split(";")): int(row["size"]) for row in rows}
    assert len(sizes) == len(rows)
    return sizes


def test_csv_has_every_group_largest_first(trace):
    assert heap(trace, "--format", "csv").startswith("process,handle,impacting-type,stack,count,impacting-size,size\n")
    sizes = by_stack(trace)
    assert sizes == size_by_stack(BLOCKS)
    assert list(sizes.values()) == sorted(sizes.values(), reverse=True)
    assert list(by_stack(trace, "--limit", 3).values()) == list(sizes.values())[:3]


def test_single_rows(trace):
    rows = report(trace, "heap", "")
    assert list(rows[0]) == ["count", "impacting-size", "size"]
    assert Counter(int(row["size"]) for row in rows) == Counter(block.size for block in BLOCKS)
    rows = report(trace, "heap", "", "--columns", "free-time")
    assert sum(row["free-time"] == "" for row in rows) == sum(block.died is None for block in BLOCKS)


@pytest.mark.parametrize("arguments, keep", [
    (["--from", "0.3", "--to", "450ms"], lambda b: b.born < 450 and (b.died is None or b.died >= 300)),
    (["--at", "0.5"], lambda b: b.born < 500 and (b.died is None or b.died >= 500)),
    (["--filter", "function=f1", "--filter", "Function=F2"], lambda b: b.stack[-1][-1] in "12"),
    (["--filter", "stack=f1", "--filter", "stack=f2"], lambda b: {"lib1.so!f1", "lib0.so!f2"} <= set(b.stack)),
    (["--filter", "module=lib0.so", "--exclude", "stack=f0"],
     lambda b: b.stack[-1] == "lib0.so!f2" and "lib0.so!f0" not in b.stack),
    (["--query", "Size:>4KB OR ([Module]:~<LIB1 AND NOT AllocTime:>=100ms)"],
     lambda b: b.size > 4096 or (b.stack[-1].startswith("lib1") and b.born < 100)),
])
def test_ranges_and_filters(trace, arguments, keep):
    kept = list(filter(keep, BLOCKS))
    assert 0 < len(kept) < len(BLOCKS)
    assert by_stack(trace, *arguments) == size_by_stack(kept)


@pytest.mark.parametrize("arguments, reshape", [
    (["--inverted"], lambda s: s[::-1]),
    (["--callees", "f1"], lambda s: "lib1.so!f1" in s and s[s.index("lib1.so!f1"):]),
    (["--callers", "lib1.so!f1"], lambda s: "lib1.so!f1" in s and s[::-1][s[::-1].index("lib1.so!f1"):]),
])
def test_stack_modes(trace, arguments, reshape):
    reshaped = [Block(reshape(block.stack), block.size, 0) for block in BLOCKS if reshape(block.stack)]
    assert by_stack(trace, *arguments) == size_by_stack(reshaped)


def test_sorting(trace):
    def column(name, *arguments):
        return [row[name] for row in report(trace, "heap", "function", "--sort", name, *arguments)]

    assert column("function") == ["f0", "f1", "f2", "f3"] == column("function", "--reverse")[::-1]
    assert column("count") == sorted(column("count", "--reverse"), key=int, reverse=True)
    assert column("count", "--reverse") == sorted(column("count"), key=int)


def test_marks_name_times(tmp_path):
    etl = EtlWriter()
    etl.process(100, "app.exe")
    for second in range(1, 5):
        etl.heap_alloc(second, 100, second * 0x1000, 10 ** second)
    etl.mark(1.5, "Start up")
    etl.mark(3.5, "done")
    path = etl.write(tmp_path / "marks.etl")
    assert total(report(path, "heap", "pid", "--from", "start up", "--to", "done"), "impacting-size") == 1100
    assert total(report(path, "heap", "pid", "--at", "done"), "size") == 1110
    assert "it has: Start up, done" in run("report", path, "--table", "heap", "--at", "x", status=2).stderr
    assert "heap" in run("report", path, "--table", "pool", status=1).stderr


def test_at_peak_tells_events_of_one_time_apart(tmp_path):
    blocks = [Block(("a!kept",), 5, 1), Block(("a!spike",), 90, 2, 2), Block(("a!late",), 20, 3)]
    assert by_stack(write_heap(tmp_path / "spike.heaptrack", blocks), "--at", "peak") == {
        ("a!kept",): 5, ("a!spike",): 90}


def test_at_picks_a_resident_snapshot(tmp_path):
    etl = EtlWriter()
    etl.process(100, "app.exe")
    for time, n_pages in ((1, 2), (10, 5)):
        for page in range(n_pages):
            etl.private_page(time, page + 1, 100, 0x10000 + page * 4096)
    path = etl.write(tmp_path / "resident.etl")
    first = report(path, "resident", "snapshot", "--sort", "count", "--reverse")[0]["snapshot"]
    choices = ([], ["--at", "1"], ["--at", "9"], ["--at", first], ["--at", "10"])
    assert [total(report(path, "resident", "pid", *choice), "count") for choice in choices] == [5, 2, 2, 2, 5]
    assert "no snapshot" in run("report", path, "--table", "resident", "--at", "0.5", status=1).stderr


@pytest.mark.parametrize("arguments, cause", [
    ("", "--table is missing"),
    ("--table heaps", "commit, heap, pool"),
    ("--table heap --group-by pool-tag", "no column “pool-tag”"),
    ("--table heap --group-by count", "cannot be a key"),
    ("--table heap --filter stack", "COLUMN=VALUE"),
    ("--table heap --exclude size=big", "not a size"),
    ("--table heap --query Size>1", "at character 5"),
    ("--table heap --limit -1", "number of rows"),
    ("--table heap --from 2 --to 1", "after --to"),
    ("--table heap --from 2 --at 1", "cannot go with"),
    ("--table heap --from 1,5", "ambiguous"),
    ("--table heap --format xml", "text, csv, json"),
    ("--table heap --inverted --callers f", "one of"),
    ("--table heap --inverted --group-by pid", "among the keys"),
    ("--table heap --format folded --columns size,count", "one column"),
    ("--table heap --format pprof --columns address", "only sums"),
])
def test_wrong_calls_fail_before_the_trace_is_read(arguments, cause):
    assert cause in run("report", "absent.tidemark", *arguments.split(), status=2).stderr


def test_an_ambiguous_frame_lists_the_choices(trace):
    stderr = run("report", trace, "--table", "heap", "--callers", "lib1", status=2).stderr
    assert "lib1.so!f1" in stderr and "lib1.so!f3" in stderr


def test_a_full_disk_is_a_failure(trace):
    for name in ("text", "csv", "json", "folded", "pprof"):
        with open("/dev/full", "w") as full:
            command = [CLI, "report", trace, "--table", "heap", "--format", name]
            result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
        assert result.returncode == 1 and "No space" in result.stderr


def test_json(trace):
    rows = json.loads(heap(trace, "--group-by", "stack", "--format", "json"))
    assert {tuple(row["stack"]): row["size"] for row in rows} == size_by_stack(BLOCKS)
    rows = json.loads(heap(trace, "--group-by", "", "--columns", "free-time", "--format", "json"))
    assert Counter(row["free-time"] for row in rows) == Counter(block.died and block.died / 1000 for block in BLOCKS)
    assert json.loads(heap(trace, "--filter", "function=none", "--format", "json")) == []


def test_folded(trace):
    lines = [line.rsplit(" ", 1) for line in heap(trace, "--format", "folded").splitlines()]
    assert {tuple(path.split(";")[1:]): int(size) for path, size in lines} == size_by_stack(BLOCKS)
    leaked = heap(trace, "--format", "folded", "--group-by", "stack", "--columns", "impacting-size")
    assert sorted(leaked.splitlines()) == sorted(
        f"{';'.join(stack)} {size}" for stack, size in size_by_stack([b for b in BLOCKS if b.died is None]).items())


def varints(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield value - (value >> 63 << 64)
            value = shift = 0


def protobuf(data):
    """The values of each field, for the two wire types that profile.proto uses."""
    fields, stream = {}, iter(data)
    for key in varints(stream):
        assert key & 7 in (0, 2)
        value = next(varints(stream))
        fields.setdefault(key >> 3, []).append(bytes(next(stream) for _ in range(value)) if key & 7 else value)
    return fields


def test_pprof(trace):
    command = [CLI, "report", trace, "--table", "heap", "--format", "pprof", "--from", "0.5"]
    profile = protobuf(gzip.decompress(subprocess.run(command, capture_output=True, check=True).stdout))
    strings = [text.decode() for text in profile[6]]
    functions = {f[1][0]: strings[f[2][0]] for f in map(protobuf, profile[5])}
    names = {place[1][0]: functions[protobuf(place[4][0])[1][0]] for place in map(protobuf, profile[4])}
    assert strings[0] == ""
    assert [(strings[t[1][0]], strings[t[2][0]]) for t in map(protobuf, profile[1])] == [
        ("count", "count"), ("impacting-size", "bytes"), ("size", "bytes")]

    sizes, growth = Counter(), Counter()
    for sample in map(protobuf, profile[2]):
        _, impacting, size = varints(sample[2][0])
        labels = {strings[label[1][0]]: strings[label[2][0]] for label in map(protobuf, sample[3])}
        sizes[tuple(names[place] for place in varints(sample[1][0]))[::-1]] += size
        growth[labels["impacting-type"]] += impacting
    assert sizes == size_by_stack([b for b in BLOCKS if b.died is None or b.died >= 500])
    assert growth["Transient"] == 0
    assert growth["Impacting"] == sum(b.size * ((b.born >= 500) - ((b.died or 0) >= 500)) for b in BLOCKS)


def test_names_stay_text(tmp_path):
    names = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =x", 'a,"b"', "\x1b[2J\x9b", "[u8; 4];=2", "-5"]
    blocks = [Block(("=m!main", f"lib!{name}"), 100 - i, 1, 9) for i, name in enumerate(names)]
    path = write_heap(tmp_path / "names.heaptrack", blocks)
    rows = report(path, "heap", "function,stack", "--from", "5ms")
    assert [row["function"] for row in rows] == [
        "'=1+1", "'+cmd", "'-2+3", "'@SUM(A1)", "' =x", 'a,"b"', r"\x1b[2J\x9b", "[u8; 4];'=2", "-5"]
    assert rows[0]["stack"] == "'=m!main;lib!=1+1" and rows[0]["impacting-size"] == "-100"
    assert rows[5]["stack"] == "'=m!main;lib!a,\"b\""
    assert [row["function"] for row in json.loads(heap(path, "--group-by", "function", "--format", "json"))] == names
    assert {line.count(";") for line in heap(path, "--format", "folded").splitlines()} == {2}
    for name in ("text", "csv", "json", "folded"):
        assert not re.search("[\x1b\x9b]", heap(path, "--format", name))


def tree_lines(text):
    """The count and the name, with its indent, of each line of a tree whose one column is count."""
    header, *lines = text.splitlines()[2:]
    width = header.index("Count") + len("Count")
    return [(int(line[:width].replace(",", "").strip() or 0), line[width + 2:]) for line in lines]


def test_a_small_tree_shows_whole(tmp_path):
    path = write_heap(tmp_path / "small.heaptrack", [
        Block(("a!main", "a!run", "a!load", "a!read"), 10 << 20, 1),
        Block(("a!main", "a!run", "a!log"), 1, 1),
        Block(("a!main", "a!run", "a!log"), 2048, 2, 3),
    ])
    assert heap(path, "--group-by", "impacting-type,stack").splitlines()[2:] == [
        "Count  Impacting Size      Size  Impacting Type › Stack",
        "    2        10.00 MB  10.00 MB  Impacting",
        "    2        10.00 MB  10.00 MB  └ a!main",
        "    2        10.00 MB  10.00 MB    a!run",
        "    1           10 MB     10 MB    ├ a!load",
        "    1           10 MB     10 MB    │ a!read",
        "    1             1 B       1 B    └ a!log",
        "    1             0 B      2 KB  Transient",
        "    1             0 B      2 KB  └ a!main",
        "    1             0 B      2 KB    a!run",
        "    1             0 B      2 KB    a!log",
        "    3        10.00 MB  10.00 MB  Total",
    ]


@pytest.mark.parametrize("arguments", [[], ["--limit", "2"], ["--inverted"], ["--limit", "0"]])
def test_branches_and_more_lines_add_up(trace, arguments):
    *lines, last = tree_lines(heap(trace, "--group-by", "module,stack", "--columns", "count", *arguments))
    assert last == (len(BLOCKS), "Total")
    assert len(lines) > 1000 if "0" in arguments else 20 < len(lines) < 400

    heads, sums = [len(BLOCKS)], [0]
    for count, name in [*lines, (0, "")]:
        branch = re.match("[│ ]*[├└] ", name)
        if not branch and name[:1] in ("│", " "):
            continue
        level = branch.end() // 2 if branch else 0
        while len(heads) > level + 1:
            assert sums.pop() in (0, heads.pop())
        sums[-1] += count
        heads.append(count)
        sums.append(0)
    assert sums[0] == len(BLOCKS)


def test_a_small_leak_shows_beside_churn_and_deep_stacks_stay_narrow(tmp_path):
    deep = tuple(f"a!level{n}" for n in range(5000))
    churn = [Block(b.stack, b.size << 20, 1, 2) for b in BLOCKS]
    text = heap(write_heap(tmp_path / "leak.heaptrack", [*churn, Block((*deep, "a!leak"), 8, 1)]))
    assert "a!leak" in text and "⋮ 4991 frames" in text
    assert len(text.splitlines()) < 400 and max(map(len, text.splitlines())) < 120


def test_single_rows_as_text(trace):
    text = heap(trace, "--group-by", "", "--limit", "3")
    assert text.splitlines()[2].split()[:3] == ["AllocTime", "FreeTime", "Address"]
    assert tree_lines(heap(trace, "--group-by", "", "--limit", "3", "--columns", "count"))[-2:] == [
        (2997, "… 2,997 more"), (3000, "Total")]
