"""Records programs for the recorder's tests and benchmark."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import cli
from support.paths import BUILD, CLI, ROOT

SOURCES = ROOT / "tests" / "unit" / "record" / "programs"
PROGRAMS = BUILD / "tests" / "unit" / "record" / "programs"
HEADERS = ROOT / "core" / "record" / "include"


@dataclass
class Recording:
    trace: Path
    output: str
    errors: str

    def rows(self, table: str, columns: str, *arguments: object) -> list[dict[str, str]]:
        """Single rows, with their sizes."""
        return cli.report(self.trace, table, "", "--columns", f"size,{columns}", *arguments)

    def of_size(self, size: int, columns: str = "stack") -> list[dict[str, str]]:
        return self.rows("heap", columns, "--filter", f"size={size}")

    def notices(self) -> str:
        return cli.run("report", self.trace, "--table", "heap", "--group-by", "process").stderr


def record(folder: Path, *command: object, status: int = 0, **options: Any) -> Recording:
    trace = folder / "recorded.tidemark"
    result = cli.run("record", "--quiet", "--force", "-o", trace, "--", *command, status=status, **options)
    return Recording(trace, result.stdout, result.stderr)


def scenario(folder: Path, program: str, *arguments: object, status: int = 0) -> Recording:
    return record(folder, PROGRAMS / f"record-{program}", *arguments, status=status)


def compile_program(folder: Path, source: str, *flags: str) -> Path:
    """A variant of one of the programs that the build makes."""
    program = folder / Path(source).stem
    compiler = "g++" if source.endswith(".cpp") else "gcc"
    command = [compiler, "-O2", "-g", "-D_GNU_SOURCE", f"-I{HEADERS}", SOURCES / source, "-o", program, *flags]
    subprocess.run(list(map(str, command)), check=True)
    return program


def functions(row: Mapping[str, str]) -> list[str]:
    """A row's stack from the root, without modules."""
    return [frame.partition("!")[2] for frame in row["stack"].split(";")]


def compare_with_libunwind(command: Sequence[object], environment: Mapping[str, str] | None = None) -> tuple[int, int]:
    """How many allocations a recording has, and how many of their stacks are not libunwind's."""
    with tempfile.TemporaryDirectory() as folder:
        trace, tally = f"{folder}/trace", f"{folder}/tally"
        oracle = {"LD_PRELOAD": str(PROGRAMS / "libunwind-oracle.so"), "STACK_TALLY": tally}
        arguments = [CLI, "record", "-q", "-o", trace, "--", "env", *map("=".join, oracle.items()), *command]
        variables = {**os.environ, **(environment or {}), "LC_ALL": "C"}
        subprocess.run(list(map(str, arguments)), env=variables, stdout=subprocess.DEVNULL, check=True, timeout=900)
        n_rows, n_different = subprocess.check_output([PROGRAMS / "compare-stacks", trace, tally]).split()
    return int(n_rows), int(n_different)
