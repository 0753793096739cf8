"""The figures of the time-queries program, and DuckDB's on the same lifetimes."""

import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from bench.measure import DATA, cap_memory
from support.paths import BUILD

TIME_QUERIES = BUILD / "tests" / "bench" / "time-queries"
COLUMNS = "process int, thread int, stack int, function int, size bigint, began bigint, ended bigint, address bigint"
MIDDLE = "set variable middle = (from lifetimes select address where rowid = (from lifetimes select count(*) // 2));"
Range = tuple[int, int]


@dataclass
class Figures:
    numbers: dict[str, float] = field(default_factory=dict)
    ranges: dict[str, list[Range]] = field(default_factory=lambda: defaultdict(list))

    def __getitem__(self, name: str) -> float:
        return self.numbers[name]

    def open_time(self) -> float:
        return self["read"] + self["first table"] + self["first graph"]

    def bytes_a_row(self) -> float:
        return self["peak bytes"] / self["rows"]


def time_queries(trace: Path, runs: int = 3) -> Figures:
    """The median of each figure over the runs."""
    figures, samples = Figures(), defaultdict(list)
    for _ in range(runs):
        figures.ranges.clear()
        output = subprocess.check_output([TIME_QUERIES, trace], text=True, preexec_fn=cap_memory, timeout=900)
        for name, value in (line.split("\t") for line in output.splitlines()):
            if name.startswith("range "):
                start, end = map(int, value.split())
                figures.ranges[name.removeprefix("range ")].append((start, end))
            else:
                samples[name].append(float(value))
    figures.numbers = {name: statistics.median(values) for name, values in samples.items()}
    return figures


def group_by(keys: str, span: Range, condition: str = "true") -> str:
    """A regrouping in SQL. Its groups are summed up once more, so that none has to be printed or stored."""
    start, end = span
    condition = condition.format(start=start, end=end)
    return f"""select count(*), max(n), max(impact), max(bytes) from (
        select {keys}, (began < {start})::int + (ended >= {end})::int as impacting_type, count(*) as n,
            sum(size * ((ended >= {end})::int - (began < {start})::int)) as impact, sum(size) as bytes
        from lifetimes where began < {end} and ended >= {start} and {condition} group by all);"""


def time_duckdb(trace: Path, queries: dict[str, list[str]]) -> dict[str, float]:
    """The median wall time of each list of queries, with the table already in memory."""
    with tempfile.TemporaryDirectory(dir=DATA) as folder:
        rows = Path(folder) / "lifetimes.csv"
        subprocess.run([TIME_QUERIES, trace, rows], check=True)
        script = [f"create table lifetimes ({COLUMNS}); copy lifetimes from 'lifetimes.csv';", MIDDLE, ".timer on"]
        script += [query for group in queries.values() for query in group]
        output = subprocess.check_output(
            ["duckdb", "-bail"], input="\n".join(script), text=True, cwd=folder, preexec_fn=cap_memory, timeout=900
        )
    times = iter(re.findall(r"Run Time \(s\): real (\S+)", output))
    return {name: statistics.median(float(next(times)) for _ in group) for name, group in queries.items()}
