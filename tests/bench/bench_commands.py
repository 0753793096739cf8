"""Each command, whole, on a small trace and the large ones; and programs that nothing was tuned to."""

import shutil
import statistics
import tempfile
from pathlib import Path

from bench.bench_record import QUERY, THREADS
from bench.measure import compare, median, once, python_ast, row, seconds_text
from support.heaptrack import heaptrack_recorder
from support.paths import CLI, DEMO, ROOT

N_ROUNDS = 11
REPORT = "report {trace} --table heap"
COMMANDS = [
    "info {trace}",
    REPORT,
    f"{REPORT} --inverted",
    f"{REPORT} --group-by function --columns peak --sort peak",
    *(f"{REPORT} --format {name}" for name in ("csv", "json", "folded", "pprof")),
    "export {trace} --profile {profile} --output-folder {folder}",
    "findings {trace}",
    "diff {trace} {trace} --table heap",
]


def time_commands(folder: Path) -> None:
    demo = folder / "demo.tidemark"
    once([CLI, "record", "-o", demo, "--", DEMO, "--seconds", "2"])
    profile = ROOT / "tests" / "fixtures" / "version-1.wpaProfile"
    for command in COMMANDS:
        times = []
        for trace, runs in ((demo, 3), (python_ast("tidemark"), 3), (python_ast("tidemark", 12), 1)):
            words = [word.format(trace=trace, profile=profile, folder=folder) for word in command.split()]
            times.append(seconds_text(median([CLI, *words], runs=runs).wall))
        row(f"`{' '.join(word for word in command.split() if '{' not in word)}`", "; ".join(times))


def time_other_programs(folder: Path) -> None:
    programs: dict[str, list[object]] = {
        "SQLite": ["sqlite3", ":memory:", QUERY.format(1_000_000)],
        "Perl": ["perl", "-e", THREADS],
        "Clang": ["clang++", "-O2", "-fsyntax-only", "-xc++", "-include", "regex", "-include", "future", "/dev/null"],
    }
    for name, (program, *arguments) in programs.items():
        once([heaptrack_recorder(), "-o", folder / name, shutil.which(str(program)), *arguments])
        (trace,) = folder.glob(f"{name}.*")
        commands: list[list[object]] = [[CLI, "report", trace, "--table", "heap"], ["heaptrack_print", trace]]
        # In turns, since a shared machine's speed drifts.
        rounds = [[once(command).wall for command in commands] for _ in range(N_ROUNDS)]
        ours, peer = (statistics.median(times) for times in zip(*rounds, strict=True))
        compare(f"{name}'s heaptrack file, to the first report", ours, "heaptrack_print", peer, 2.5)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        time_other_programs(Path(name))
        time_commands(Path(name))
