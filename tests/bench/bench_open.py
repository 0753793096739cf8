"""Opening a trace and regrouping it, beside heaptrack_print and DuckDB."""

import shutil
import statistics

from bench.measure import compare, median, python_ast, row, seconds_text
from bench.queries import Figures, group_by, time_duckdb, time_queries
from support.paths import CLI

N_ROUNDS = 5
# As time-queries.c has them, and in SQL.
KEYS = {
    "stack": ("stack, type, thread", "stack, thread"),
    "function": ("function, type", "function"),
    "size": ("size bucket, type, stack", "ceil(log2(size + 1)), stack"),
    "address": ("address, type", "address"),
}
FILTERS = {
    "frame": ("a frame that most stacks have", "true"),
    "size": ("size above 64", "size > 64"),
    "lifetime": ("lifetime above 1 ms", "ended - began > 1000000"),
    "time": ("allocated in the first 2 s", "began < 2000000000"),
    "impact": ("impacting size above 64", "size > 64 and began >= {start} and ended >= {end}"),
    "address": ("one address", "address = getvariable('middle')"),
}


def beside_duckdb(ours: Figures) -> None:
    if not shutil.which("duckdb"):
        row("Regrouping beside DuckDB", "not run: no duckdb on PATH (conda-forge has duckdb-cli)")
        return
    last = ours.ranges["pan"][-1]
    works = {
        "jump table": ("Regroup after a jump", 10, [group_by("process, stack", span) for span in ours.ranges["jump"]]),
        "pan table": ("Regroup after a 1% pan", 100, [group_by("process, stack", span) for span in ours.ranges["pan"]]),
    }
    for name, (work, keys) in KEYS.items():
        works[f"repeated keys by {name}"] = (f"New keys: {work}", 2, [group_by(keys, last)] * 5)
    for name, (work, condition) in FILTERS.items():
        query = group_by("process, stack", last, condition)
        works[f"repeated filter by {name}"] = (f"New filter: {work}", 2, [query] * 5)
    # In turns, since a shared machine's speed drifts within minutes.
    trace, queries = python_ast("tidemark"), {name: queries for name, (_, _, queries) in works.items()}
    rounds = [(time_queries(trace, runs=1), time_duckdb(trace, queries)) for _ in range(N_ROUNDS)]
    for name, (work, target, _) in works.items():
        peer = statistics.median(theirs[name] for _, theirs in rounds)
        compare(work, statistics.median(own[name] for own, _ in rounds), "DuckDB", peer, target)


def growth(work: str, small: float, large: float, limit: float) -> None:
    ours = f"{seconds_text(small)}; {seconds_text(large)} at 12× the events"
    row(work, ours, "", f"{large / small:.2f}×", f"at most {limit:g}×", large <= small * limit)


def memory(work: str, figures: Figures, limit: int) -> None:
    ours = f"{figures['peak bytes'] / 2**20:,.0f} MB for {figures['rows']:,.0f} allocations"
    row(work, ours, "", f"{figures.bytes_a_row():.1f} B each", f"at most {limit} B", figures.bytes_a_row() <= limit)


def main() -> None:
    theirs = python_ast("heaptrack")
    printed = median(["heaptrack_print", theirs]).wall
    imported, small, large = map(time_queries, (theirs, python_ast("tidemark"), python_ast("tidemark", 12)))

    first_report = median([CLI, "report", theirs, "--table", "heap"]).wall
    compare("A heaptrack file, to the first report", first_report, "heaptrack_print", printed, 2.5)
    compare("The same, regrouped after a zoom", imported["jump table"], "heaptrack_print", printed, 200)
    beside_duckdb(small)
    growth("Our own trace, to the first table and graph", small.open_time(), large.open_time(), 14)
    for move in ("jump", "pan"):
        before, after = (figures[f"{move} table"] + figures[f"{move} graph"] for figures in (small, large))
        growth(f"Table and graph after a {move}", before, after, 2)
    memory("Peak memory, heaptrack file", imported, 40)
    memory("Peak memory, our own trace", small, 40)
    memory("Peak memory, 12× the events", large, 32)
    for name in list(small.numbers)[list(small.numbers).index("sort") :]:
        if name.startswith("repeated"):
            continue
        times = [seconds_text(figures[name]) for figures in (small, large, imported)]
        row(name.capitalize(), "{}; {} at 12× the events; {} in the heaptrack file".format(*times))
