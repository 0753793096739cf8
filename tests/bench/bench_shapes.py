"""Recordings of the patterns that are hardest on a viewer (shapes.c)."""

from bench.measure import DATA, once, row, seconds_text
from bench.queries import time_queries
from support.paths import BUILD, CLI

SHAPES = {
    "many-stacks": "A million distinct stacks",
    "all-live": "50 million blocks live at once",
    "deep-stacks": "Stacks 1,000 deep",
    "many-processes": "1,000 processes",
    "many-threads": "64 threads",
}


def main() -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    for name, work in SHAPES.items():
        trace = DATA / f"{name}.tidemark"
        once([CLI, "record", "--force", "-o", trace, "--", BUILD / "tests" / "bench" / "shapes", name])
        figures = time_queries(trace, runs=1)
        jump, pan = (seconds_text(figures[f"{move} table"] + figures[f"{move} graph"]) for move in ("jump", "pan"))
        row(
            f"{work} ({figures['rows']:,.0f} allocations)",
            f"open {seconds_text(figures.open_time())}, jump {jump}, pan {pan}, {figures.bytes_a_row():.0f} B each",
        )
