"""Runs fuzz targets one after another: run.py BUILD [NAME...] [SECONDS]."""

import hashlib
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from fuzz.targets import CASES, TARGETS

DEFAULT_SECONDS = 600
# Leaks are looked for once, at the end, so that the one in docs/testing.md does not cut a run short.
OPTIONS = ["-timeout=60", "-rss_limit_mb=2048", "-malloc_limit_mb=512", "-detect_leaks=0"]


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(build: Path, name: str, seconds: int) -> bool:
    """The inputs that a run finds stay in the build folder, and the next run goes on from them."""
    target, folder = TARGETS[name], build / "runs" / name
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for seed in target.seeds(Path(scratch)):
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    command = [build / "tests" / "fuzz" / f"fuzz-{target.program}", corpus, *CASES.glob(name), *OPTIONS]
    command += [f"-max_total_time={seconds}", f"-max_len={target.max_length}", f"-artifact_prefix={folder}/"]
    before = children_cpu_time()
    with log.open("w") as out:
        status = subprocess.run([*map(str, command), "-print_final_stats=1"], stdout=out, stderr=out).returncode
    runs = re.search(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    outcome = f"FAULT, see {log}" if status else "no fault"
    print(f"{name}: {runs[1] if runs else 0} runs, {children_cpu_time() - before:.0f} s of CPU, {outcome}", flush=True)
    return status == 0


def main(build: str, *arguments: str) -> int:
    # GLib's own allocator hides overruns from ASan.
    os.environ["G_SLICE"] = "always-malloc"
    names = [argument for argument in arguments if not argument.isdigit()]
    seconds = next((int(argument) for argument in arguments if argument.isdigit()), DEFAULT_SECONDS)
    if not set(names) <= set(TARGETS):
        print(f"dev: the fuzz targets are: {' '.join(TARGETS)}", file=sys.stderr)
        return 2
    return 0 if all([fuzz(Path(build), name, seconds) for name in names or TARGETS]) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
