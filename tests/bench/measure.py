"""Timing, inputs and output that the benchmarks share."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from support.heaptrack import heaptrack_recorder
from support.paths import BUILD, CLI, SHARED

# Recordings are slow to make, so they stay between runs.
DATA = Path(os.environ.get("TIDEMARK_BENCH_DATA", BUILD / "bench-data"))
PYTHON_AST = SHARED / "workloads" / "python-ast.sh"
ADDRESS_SPACE = 16 << 30


@dataclass
class Cost:
    wall: float
    cpu: float
    peak_bytes: int


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))


def once(command: Sequence[object], environment: Mapping[str, str] | None = None, seconds: int = 900) -> Cost:
    """Runs a command under caps on memory and time, and drops its output."""
    start = time.perf_counter()
    with subprocess.Popen(
        ["timeout", str(seconds), *map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **(environment or {})},
        preexec_fn=cap_memory,
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, list(map(str, command)))
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def median(command: Sequence[object], environment: Mapping[str, str] | None = None, runs: int = 3) -> Cost:
    return sorted((once(command, environment) for _ in range(runs)), key=lambda cost: cost.wall)[runs // 2]


def python_ast(recorder: str, repeat: int = 1) -> Path:
    """A recording of python-ast.sh by "heaptrack" or "tidemark"."""
    if not PYTHON_AST.exists():
        sys.exit(f"the benchmarks need {PYTHON_AST}")
    DATA.mkdir(parents=True, exist_ok=True)
    trace = DATA / f"python-ast-{repeat}.{'zst' if recorder == 'heaptrack' else 'tidemark'}"
    if not trace.exists():
        partial = trace.with_stem(f"partial-{os.getpid()}")
        heaptrack: list[object] = [heaptrack_recorder(), "-o", partial.with_suffix("")]
        tidemark: list[object] = [CLI, "record", "-o", partial, "--"]
        once([PYTHON_AST, *(heaptrack if recorder == "heaptrack" else tidemark)], {"REPEAT": str(repeat)})
        partial.rename(trace)
    return trace


def seconds_text(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def row(work: str, ours: str, peer: str = "", ratio: str = "", target: str = "", met: bool = True) -> None:
    print(f"| {work} | {ours} | {peer} | {ratio} | {target}{'' if met else ', **missed**'} |", flush=True)


def compare(work: str, ours: float, peer_name: str, peer: float, times_as_fast: float) -> None:
    """A row for two times in seconds, with the ratio that ours must reach."""
    ratio = peer / ours
    peer_text = f"{peer_name} {seconds_text(peer)}"
    row(work, seconds_text(ours), peer_text, f"{ratio:,.2f}×", f"{times_as_fast:g}×", ratio >= times_as_fast)
