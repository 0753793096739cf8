"""Runs fuzz targets one after another: run.py BUILD [NAME...] [SECONDS]."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fuzz.targets import CASES, TARGETS

DEFAULT_SECONDS = 600
OPTIONS = ["-timeout=60", "-rss_limit_mb=2048", "-malloc_limit_mb=512", "-print_final_stats=1"]


def cpu_time(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def run_for(command: list[str], seconds: int, log: Path) -> tuple[int, float]:
    """Gives the status and CPU time. libFuzzer's own limit counts the clock's time, which a loaded machine wastes."""
    stop_file = log.with_name("stop")
    stop_file.unlink(missing_ok=True)
    used = 0.0
    command = [*command, f"-stop_file={stop_file}"]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as fuzzer:
        while fuzzer.poll() is None:
            used = cpu_time(fuzzer.pid)
            if used >= seconds:
                stop_file.write_text("stop")
            time.sleep(0.5)
    return fuzzer.returncode, used


def fuzz(build: Path, name: str, seconds: int) -> bool:
    """The inputs that a run finds stay in the build folder, and the next run goes on from them."""
    target, folder = TARGETS[name], build / "runs" / name
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for seed in target.seeds(Path(scratch)):
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    command = [build / "tests" / "fuzz" / f"fuzz-{target.program}", corpus, *CASES.glob(name), *OPTIONS]
    command += [f"-max_len={target.max_length}", f"-artifact_prefix={folder}/"]
    status, used = run_for(list(map(str, command)), seconds, log)
    runs = re.search(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    outcome = f"FAULT, see {log}" if status else "no fault"
    print(f"{name}: {runs[1] if runs else 0} runs, {used:.0f} s of CPU, {outcome}", flush=True)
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
