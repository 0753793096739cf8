"""heaptrack files, against the corpus's numbers, heaptrack_print, and files written here."""

import gzip
import lzma
import random
import re
import subprocess
from collections import Counter, defaultdict

import pytest

from support.cli import needs_corpus, report, run, total
from support.heaptrack import heaptrack_recorder, heaptrack_summary
from support.paths import CORPUS

# main calls grow, into which helper is inlined, and main also uses operator new.
SAMPLE = """v 10400 3
X ./app --flag
I 1000 100
s 8 /bin/app
s 4 main
s 5 app.c
s 4 grow
s 6 helper
s 1b operator new(unsigned long)
i 1000 1 2 3 a
i 2000 1 5 3 14 4 3 1e
i 3000 1 6
i 4000 1
t 1 0
t 2 1
t 3 1
t 4 1
a 64 2
a 10 3
a 1 4
+ 0
+ 1
c a
R 10
+ 0
c 14
- 0
+ 2
c 1e
- 1
# strings: 6
# ips: 4
"""
SAMPLE_ROWS = [
    ("app!main;app!grow;app!helper", "app.c:20", "100", "0.000000000", ""),
    ("app!main", "app.c:10", "16", "0.000000000", "0.030000000"),
    ("app!main;app!grow;app!helper", "app.c:20", "100", "0.010000000", "0.020000000"),
    ("app!main;app!0x4000", "", "1", "0.020000000", ""),
]


def write(tmp_path, content, name="trace"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows_of(path):
    rows = report(path, "heap", "", "--columns", "stack,source,size,alloc-time,free-time")
    return [tuple(row.values()) for row in rows]


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def format_2(text):
    return re.sub(r"^s \w+ ", "s ", text, flags=re.MULTILINE).replace("v 10400 3", "v 10000 2")


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        format_2(SAMPLE),
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "  \n"),
        "\ufeff" + SAMPLE,
        gzip.compress(SAMPLE[:100].encode()) + gzip.compress(SAMPLE[100:].encode()),
        lzma.compress(SAMPLE.encode()),
        SAMPLE.replace("--flag", "-c 'x = 1\ns 3 not\nt 1 0\n+ 0\nimport os'"),
    ],
    ids=["plain", "format-2", "crlf", "spaces", "bom", "gzip", "xz", "command-with-newlines"],
)
def test_a_free_ends_the_newest_block_of_its_kind(tmp_path, content):
    path = write(tmp_path, content)
    assert rows_of(path) == SAMPLE_ROWS
    assert run("info", path).stderr == ""


@pytest.mark.parametrize("seed", range(8))
def test_random_events_against_a_list_for_each_kind(tmp_path, seed):
    chance = random.Random(seed)
    sizes = [chance.randrange(1 << chance.randrange(1, 20)) for _ in range(chance.choice([3, 300, 70_000]))]
    sizes[0] += (seed % 2) << 33
    lines = [SAMPLE[: SAMPLE.index("a 64")], *(f"a {size:x} 1\n" for size in sizes)]
    kinds = [0, *chance.choices(range(len(sizes)), k=200)]
    rows, live, now, n_unknown, n_damaged = [], defaultdict(list), 0, 0, 0
    for _ in range(30_000):
        kind, step = chance.choice(kinds), chance.random()
        number = chance.choice(["{:x}"] * 20 + ["{:X}", "{:06x}", "{:07x}", "{:08x}", "{:016x}", "{:x} "]).format(kind)
        if step < 0.01:
            now += 1
            lines.append(f"c {now:x}\n")
        elif step < 0.02:
            n_damaged += 1
            lines.append(chance.choice(["+ \n", "+0\n", "- 0g\n", ", 0\n", "+ 0 0\n", "/ 0\n", f"+ {len(sizes):x}\n"]))
        elif step < 0.51:
            lines.append(f"+ {number}\n")
            rows.append([str(sizes[kind]), f"{now / 1000:.9f}", ""])
            live[kind].append(rows[-1])
        else:
            lines.append(f"- {number}\n")
            if live[kind]:
                live[kind].pop()[2] = f"{now / 1000:.9f}"
            else:
                n_unknown += 1
    path = write(tmp_path, "".join(lines))
    assert [list(row[2:]) for row in rows_of(path)] == rows
    notices = run("info", path).stderr.replace(",", "")
    assert f"unknown-frees ({n_unknown})" in notices and f"damaged-lines ({n_damaged})" in notices


def test_zstd_through_a_pipe():
    with subprocess.Popen(["zstd", "-c"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as packer:
        packer.stdin.write(SAMPLE.encode())
        packer.stdin.close()
        assert "Count: 4\n" in run("info", "/dev/stdin", stdin=packer.stdout).stdout


def test_kinds_in_a_range(tmp_path):
    rows = report(write(tmp_path, SAMPLE), "heap", "type", "--from", "10ms", "--to", "0.031")
    assert {row["type"]: (row["count"], row["impacting-size"], row["size"]) for row in rows} == {
        "AIFI": ("1", "0", "100"),
        "AIFO": ("1", "1", "1"),
        "AOFI": ("1", "-16", "16"),
        "AOFO": ("1", "0", "100"),
    }


def test_info(tmp_path):
    output = run("info", write(tmp_path, SAMPLE, "heaptrack.app.4120.zst")).stdout
    for expected in ("heaptrack 1.4.0", "Peak: 216 B", "Outstanding at the end: 101 B", "app (4120)  ./app --flag"):
        assert expected in output


def test_text_from_the_file_cannot_drive_the_terminal(tmp_path):
    path = write(tmp_path, SAMPLE.replace("./app", "./\x1b[2Japp").replace("s 4 main", "s 4 \x1b[1m"))
    assert "\x1b" not in run("info", path).stdout + run("report", path, "--table", "heap").stdout


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "empty"),
        (b"\x7fELF" + bytes(5000), "not a trace"),
        (gzip.compress(b"notes\n"), "not a trace"),
        (b"\x1f\x8b\x08", "cut off"),
        (b"v 10400 9\n", "format 9"),
        (b"v 10400 3\nx 4 /app\nm 1 -\n", "heaptrack --interpret"),
        (b"v 10400 3\n#" + b"x" * (5 << 20) + b"\n", "longer than 4 MB"),
    ],
    ids=["empty", "foreign", "foreign-gzip", "gzip-stub", "newer", "raw", "endless-line"],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    result = run("info", write(tmp_path, content, "odd name"), status=1)
    assert "odd name" in result.stderr and cause in result.stderr and not result.stdout


def test_missing_file_and_folder(tmp_path):
    assert "absent: No such file" in run("info", tmp_path / "absent", status=1).stderr
    assert "folder" in run("info", tmp_path, status=1).stderr


@pytest.mark.parametrize(
    "old, new, notice",
    [
        ("c 1e\n", "+ 7\n?\nc 1e\n", "damaged-lines (2)"),
        ("- 1\n", "- 1\n- 1\n", "unknown-frees (1)"),
        ("# strings: 6\n# ips: 4\n", "", "cut-off-file"),
        ("# ips: 4\n", "+ ", "cut-off-file"),
        ("I 1000 100\n", "I 1000 100\nA\n", "attached-late"),
    ],
)
def test_damage_is_a_notice(tmp_path, old, new, notice):
    path = write(tmp_path, SAMPLE.replace(old, new))
    assert notice in run("info", path).stderr
    assert rows_of(path) == SAMPLE_ROWS


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress, zstd])
def test_half_a_file_gives_about_half_of_its_rows(tmp_path, pack):
    choose = random.Random(1).choice
    packed = pack((SAMPLE + "".join(f"+ {choose('012')}\n" for _ in range(400_000))).encode())
    path = write(tmp_path, packed[: len(packed) // 2 + 1])
    assert "cut off" in run("info", path).stderr
    assert 150_000 < total(report(path, "heap", "process"), "count") < 210_000


def in_heaptrack_units(size):
    unit = next(power for power in range(5) if size < 1000 ** (power + 1))
    return f"{size / 1000**unit:.2f}{'BKMGT'[unit]}" if unit else f"{size}B"


def check_against_heaptrack_print(path):
    (ours,) = report(path, "heap", "process", "--columns", "count,impacting-size,peak")
    theirs = heaptrack_summary(path)
    assert ours["count"] == theirs["calls to allocation functions"]
    assert in_heaptrack_units(int(ours["peak"])) == theirs["peak heap memory consumption"]
    assert in_heaptrack_units(int(ours["impacting-size"])) == theirs["total memory leaked"]
    return tuple(int(ours[column]) for column in ("count", "peak", "impacting-size"))


@needs_corpus
@pytest.mark.parametrize(
    "name, numbers",
    [
        ("david.18594.gz", (2896, 996970, 30463)),
        ("embedded_lsan_suppressions.84207.zst", (5, 72714, 10)),
        ("heaptrack_gui.99454.zst", (278534, 12222213, 1047379)),
    ],
)
def test_corpus(name, numbers):
    assert check_against_heaptrack_print(CORPUS / "heaptrack" / f"heaptrack.{name}") == numbers


@needs_corpus
def test_corpus_raw_file_is_refused():
    assert "--interpret" in run("info", CORPUS / "heaptrack" / "heaptrack.test_sysroot.raw", status=1).stderr


def test_a_fresh_recording_has_the_stacks_of_heaptrack_print(tmp_path):
    query = "with recursive n(i) as (select 1 union all select i + 1 from n limit 3000) select max(hex(i)) from n"
    command = [heaptrack_recorder(), "-o", tmp_path / "sql", "sqlite3", ":memory:", query]
    subprocess.run(command, check=True, timeout=120)
    (path,) = tmp_path.glob("sql.*")
    assert check_against_heaptrack_print(path)[0] > 3000

    folded = tmp_path / "folded"
    subprocess.run(["heaptrack_print", "-F", folded, path], check=True, stdout=subprocess.DEVNULL)
    ours, theirs = Counter(), Counter()
    for line in folded.read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        theirs[tuple(re.findall(r"\bsqlite3\w+", stack))] += int(count)
    for row in report(path, "heap", "stack"):
        ours[tuple(re.findall(r"!(sqlite3\w+)", row["stack"]))] += int(row["count"])
    assert len(ours) > 10 and ours == +theirs
