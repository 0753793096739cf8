"""How much of what was planted is found, how much is found that is not there, and how fast.

TIDEMARK_FIRST_SEED chooses other seeds. Those below 200000 were used in tuning."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.measure import compare, median, python_ast, row, seconds_text
from support.paths import CLI
from support.planted import HOSTS, PROGRAMS, findings, record_host

FIRST_SEED = int(os.environ.get("TIDEMARK_FIRST_SEED", 300_000))
N_GENERATED = 1000
RUNS_PER_HOST = 3
KINDS = ("growth", "spike", "step")


def rate(work: str, found: int, planted: int) -> None:
    row(work, f"{found} of {planted}", "", f"{found / planted:.1%}", "95%", found >= 0.95 * planted)


def false_rate(work: str, n_false: int, n_runs: int) -> None:
    row(work, f"{n_false} in {n_runs} runs", "", f"{10 * n_false / n_runs:.2f} in ten", "1", 10 * n_false <= n_runs)


def generated() -> None:
    command = [str(PROGRAMS / "score-findings"), str(FIRST_SEED), str(N_GENERATED)]
    score = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    for kind in (*KINDS, "never-freed"):
        rate(f"Generated traces: {kind} found", *score[kind])
    false_rate("Generated clean traces: false findings", score["false-in-clean"], N_GENERATED)
    row("Generated traces with plants: false findings", f"{score['false-in-planted']} in {N_GENERATED} runs")


def real_run(host: str, kind: str, seed: int) -> int:
    """With a plant, whether it is found; without, how many findings there are besides peaks."""
    smallest = 30_000 if kind == "growth" else 2_000_000
    size = int(smallest * (50_000_000 / smallest) ** random.Random(seed).random())
    with tempfile.TemporaryDirectory() as folder:
        record_host(Path(folder, "trace"), host, seed, 2, kind, size)
        listed = [finding for finding in findings(Path(folder, "trace")) if finding["kind"] != "peak"]
    found = any((finding["kind"], finding["frame"]) == (kind, f"libplant.so!planted_{kind}") for finding in listed)
    if (kind and not found) or (listed and not kind):
        print(host, kind or "clean", seed, size, [finding["sentence"] for finding in listed], file=sys.stderr)
    return found if kind else len(listed)


def real_programs() -> None:
    hosts = [host for host, command in HOSTS.items() if shutil.which(command[0])] * RUNS_PER_HOST
    with ThreadPoolExecutor(4) as pool:
        for number, kind in enumerate((*KINDS, "")):
            first = FIRST_SEED + number * len(hosts)
            total = sum(pool.map(real_run, hosts, [kind] * len(hosts), range(first, first + len(hosts))))
            if kind:
                rate(f"Real programs: {kind} found", total, len(hosts))
            else:
                false_rate("Real programs, clean: false findings", total, len(hosts))


def speed() -> None:
    for name, trace in ("heaptrack file", python_ast("heaptrack")), ("own trace", python_ast("tidemark")):
        runs = [json.loads(subprocess.check_output([PROGRAMS / "score-findings", trace])) for _ in range(5)]
        opening, ours = (sorted(run[key] for run in runs)[2] for key in ("open", "findings"))
        peer = f"opening {seconds_text(opening)}"
        share = ours / opening
        row(f"Findings, {name}", seconds_text(ours), peer, f"{share:.2f}×", "at most 0.5×", share <= 0.5)
    theirs = python_ast("heaptrack")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(theirs, folder)
        diffed = median([CLI, "diff", theirs, copy, "--table", "heap"]).wall
        compare("Two heaptrack files", diffed, "heaptrack_print --diff",
                median(["heaptrack_print", copy, "--diff", theirs]).wall, 1)


def main() -> None:
    generated()
    real_programs()
    speed()
