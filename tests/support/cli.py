"""Runs tidemark-cli as a user would."""

import csv
import io
import subprocess
from typing import Any

import pytest

from support.paths import CLI, CORPUS

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus beside the project")


def run(*arguments: object, status: int | None = 0, **options: Any) -> "subprocess.CompletedProcess[str]":
    """Checks the exit status, unless `status` is None."""
    options.setdefault("timeout", 300)
    result = subprocess.run([str(CLI), *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert status is None or result.returncode == status, f"exit {result.returncode}: {result.stderr}"
    return result


def report(trace: object, table: str, group_by: str, *arguments: object) -> list[dict[str, str]]:
    """The rows of a CSV report."""
    result = run("report", trace, "--table", table, "--group-by", group_by, "--format", "csv", *arguments)
    csv.field_size_limit(1 << 30)
    return list(csv.DictReader(io.StringIO(result.stdout)))


def total(rows: list[dict[str, str]], column: str) -> int:
    return sum(int(row[column]) for row in rows)
