"""Every case of the C test programs (tests/unit), each as a test of its own."""

import os
import subprocess

import pytest

from support.paths import BUILD, CORPUS


def cases():
    for program in sorted((BUILD / "tests").glob("unit-*")):
        if program.is_file():
            listing = subprocess.run([program, "-l"], capture_output=True, text=True, check=True).stdout
            for path in listing.splitlines():
                if path.startswith("/"):
                    yield pytest.param(program, path, id=path[1:])


@pytest.mark.parametrize("program, path", cases())
def test_unit(program, path):
    environment = os.environ | ({"TIDEMARK_CORPUS": str(CORPUS)} if CORPUS.is_dir() else {})
    result = subprocess.run([program, "-p", path], capture_output=True, text=True, env=environment, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    if "# SKIP" in result.stdout:
        pytest.skip(result.stdout.split("# SKIP")[1].splitlines()[0])
    assert f"ok 1 {path}" in result.stdout
