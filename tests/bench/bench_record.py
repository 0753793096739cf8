"""The time that recording adds, beside heaptrack's; and our counts and stacks beside the peers'."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from bench import measure
from support import cli
from support.heaptrack import heaptrack_recorder, heaptrack_summary
from support.paths import CLI, ROOT
from support.recording import compare_with_libunwind

ENVIRONMENT = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0"}

QUERY = """
    with recursive n(i) as (select 1 union all select i + 1 from n where i < {})
    select count(distinct upper(hex(i)) || printf('%d', i % 977)) from n
"""
THREADS = """
    use threads;
    sub work { for (1..8) { my %table = map { ("key $_" => [$_, "value $_"]) } 1..5000 } }
    $_->join for map { threads->create(\\&work) } 1..32;
"""


def build(folder: Path, wrapper: Path | None) -> list[object]:
    """Compiles part of Tidemark. `wrapper` goes before each compiler and assembler."""
    flags = subprocess.check_output(["pkgconf", "--cflags", "gio-unix-2.0"], text=True).strip()
    if wrapper:
        flags += f" -wrapper {wrapper}"
    sources = [*ROOT.glob("core/base/*.c"), *ROOT.glob("core/store/*.c")]
    variables = [f"VPATH={ROOT}/core/base:{ROOT}/core/store", "CC=gcc", f"CFLAGS=-D_GNU_SOURCE -I{ROOT}/core {flags}"]
    return ["make", "-B", "-j2", "-C", folder, *variables, *(f"{source.stem}.o" for source in sources)]


def compare(name: str, folder: Path, plain: list[object], with_heaptrack: list[object]) -> None:
    trace = folder / "trace.tidemark"
    alone = measure.median(plain, ENVIRONMENT, runs=5)
    ours = measure.median([CLI, "record", "--force", "-o", trace, "--", *plain], ENVIRONMENT, runs=5)
    for old in folder.glob("peer*"):
        old.unlink()
    peer = measure.once(with_heaptrack, ENVIRONMENT)
    work = f"Time added to {name} ({measure.seconds_text(alone.wall)} alone)"
    measure.compare(work, max(ours.wall - alone.wall, 0.001), "heaptrack", peer.wall - alone.wall, 5)

    compilers = ["--filter", "process-name=cc1", "--filter", "process-name=as"] if plain[0] == "make" else []
    count = cli.total(cli.report(trace, "heap", "process", *compilers), "count")
    theirs = sum(int(heaptrack_summary(path)["calls to allocation functions"]) for path in folder.glob("peer*"))
    close = abs(count / theirs - 1) < 0.001
    measure.row("… allocations", f"{count:,}", f"heaptrack {theirs:,}", f"{count / theirs:.4f}", "within 0.1%", close)

    n_stacks, n_different = compare_with_libunwind(plain, ENVIRONMENT)
    measure.row("… stacks unlike libunwind's", f"{n_different:,} of {n_stacks:,}", met=not n_different)
    size = trace.stat().st_size / count
    measure.row("… bytes of file per allocation", f"{size:.1f}", target="12", met=size <= 12)


def memory_stays_level(folder: Path) -> None:
    def peak(rows: int) -> int:
        query = QUERY.format(rows).replace("distinct", "")
        return measure.once([CLI, "record", "-f", "-o", folder / "level", "sqlite3", ":memory:", query]).peak_bytes

    few, many = peak(300_000), peak(3_000_000)
    measure.row("The recorder's memory, and at 10× the events", f"{few >> 20} MB, {many >> 20} MB")


def main() -> None:
    programs: dict[str, list[object]] = {
        "SQLite, with shallow stacks": [shutil.which("sqlite3"), ":memory:", QUERY.format(1_000_000)],
        "Perl on 32 threads": [shutil.which("perl"), "-e", THREADS],
    }
    if measure.PYTHON_AST.exists():
        # What python-ast.sh runs.
        programs = {"python-ast.sh": ["/usr/bin/python3", measure.PYTHON_AST.with_name("parse_library.py")], **programs}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        heaptrack = folder / "heaptrack"
        heaptrack.write_text(f'#!/bin/sh\nexec "{heaptrack_recorder()}" -o "{folder}/peer.$$" "$@"\n')
        heaptrack.chmod(0o700)
        for title, command in programs.items():
            compare(title, folder, command, [heaptrack, *command])
        compare("a build", folder, build(folder, None), build(folder, heaptrack))
        memory_stays_level(folder)
