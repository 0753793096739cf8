"""Programs with planted faults, for the tests and the benchmark of findings and comparisons."""

import json
import os
import random
import subprocess
import time
from pathlib import Path
from typing import Any

from support import cli
from support.paths import BUILD, CLI

PROGRAMS = BUILD / "tests" / "unit" / "findings"
LEAKY = PROGRAMS / "leaky"

PYTHON = "import json, sys\nfor line in sys.stdin: print(json.dumps(sorted(json.loads(line)['words'] * 20)))"
# Real programs that work at a level for as long as lines of JSON come in.
HOSTS = {
    "python": ["/usr/bin/python3", "-c", PYTHON],
    "perl": ["perl", "-ne", 'my %seen; $seen{$_}++ for /\\w+/g; print join(",", sort keys %seen), "\\n"'],
    "awk": ["awk", '{ n = split($0, words, ","); for (i = 1; i <= n; i++) print toupper(words[i]) }'],
    "sed": ["sed", "-E", r"s/([a-z]+)/<\1>/g"],
    "bash": ["bash", "-c", 'while read -r line; do words=($line); echo "${words[@]^^}"; done'],
    "jq": ["jq", "-c", ".words | group_by(length) | map(length)"],
    "xz": ["xz", "-T1", "-1"],
    "zstd": ["zstd", "-c", "--single-thread"],
    "grep": ["grep", "-E", r"(a|e)[a-z]{3,}\b"],
    "git": ["git", "patch-id"],
}


def findings(trace: Path, *arguments: object) -> list[dict[str, Any]]:
    listed: list[dict[str, Any]] = json.loads(cli.run("findings", trace, "-f", "json", *arguments).stdout)["findings"]
    return listed


def record_host(trace: Path, host: str, seed: int, seconds: float, kind: str = "", size: int = 0) -> None:
    """Feeds a real program for some seconds, with a growth, spike or step of `size` bytes planted in it."""
    generator = random.Random(seed)
    plan = {"PLANT": f"{kind} {seed} {int(seconds * 1000)} {size}"} if kind else {}
    preload = f'LD_PRELOAD="$LD_PRELOAD:{PROGRAMS}/libplant.so" ' if kind else ""
    shell = ["sh", "-c", f'echo; {preload}exec "$@" > /dev/null', "sh"]
    command = [str(CLI), "record", "--quiet", "--force", "-o", str(trace), "--", *shell, *HOSTS[host]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | plan) as process:
        assert process.stdin and process.stdout
        process.stdout.readline()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            for _ in range(10):
                lengths = [generator.randint(1, 12) for _ in range(generator.randint(1, 30))]
                words = ["".join(generator.choices("abcdefghij", k=length)) for length in lengths]
                process.stdin.write(json.dumps({"words": words}).encode() + b"\n")
            process.stdin.flush()
            time.sleep(0.01)
    assert process.returncode == 0, f"{host} exited with {process.returncode}"
