"""`record --pool` beside `perf record -g` of the same tracepoints.

Both run in one emulated machine, so that this one's tracing is left alone. Its times are several
times those of real hardware: only the ratios mean something.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from bench.measure import compare, row
from support import qemu

RUNS = 3
WORKLOADS = {
    "one pipe": "workload pipes 1",
    "15,000 pipes": "workload pipes 15000",
    "300 processes": "sh -c 'for i in $(seq 300); do /busybox/true; done'",
    "reading /sys": "sh -c 'ls -lR /sys/devices /sys/kernel/slab; exit 0'",
}
TOOLS = {
    "alone": "{}",
    "tidemark": "tidemark-cli record --force --pool -o /tmp/pool.tidemark -- {}",
    "perf": "perf record -g -e kmem:kmalloc,kmem:kfree,kmem:kmem_cache_alloc,kmem:kmem_cache_free -o /tmp/perf.data {}",
}
READERS = {
    "report": "tidemark-cli report /tmp/pool.tidemark --table pool",
    "script": "perf script -i /tmp/perf.data",
}


def guest_script() -> str:
    lines = ["mount -t tracefs tracefs /sys/kernel/tracing"]
    for number, workload in enumerate(WORKLOADS.values()):
        for tool, command in [*TOOLS.items()] * RUNS + [*READERS.items()]:
            lines.append(f"time -f %e -a -o {number}.{tool} {command.format(workload)} >/dev/null")
        lines.append(f"stat -c %s /tmp/pool.tidemark /tmp/perf.data >{number}.sizes")
    return "\n".join(lines)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        try:
            programs = [qemu.find_program("perf"), qemu.compile_workload(folder)]
            qemu.run_in_qemu(guest_script(), folder, programs=programs)
        except qemu.Unavailable as reason:
            print(f"skipped: {reason}", file=sys.stderr)
            return

        for number, name in enumerate(WORKLOADS):
            times = {
                tool: statistics.median(map(float, (folder / f"{number}.{tool}").read_text().split()))
                for tool in TOOLS | READERS
            }
            ours, perfs = (times[tool] - times["alone"] for tool in ("tidemark", "perf"))
            compare(f"Time added to {name}", ours, "perf record -g", perfs, 1)
            # With so few events, both readers' times are those of starting a program.
            if number:
                compare(f"Opening the trace of {name}", times["report"], "perf script", times["script"], 5)
                size, perf_size = map(int, (folder / f"{number}.sizes").read_text().split())
                row(f"File of {name}", f"{size >> 10:,} KB", f"perf {perf_size >> 10:,} KB", f"{perf_size / size:.0f}×")
