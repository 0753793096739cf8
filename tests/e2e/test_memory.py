"""A trace that does not fit in memory."""

import gzip
import os
import resource

import pytest

from support.cli import run

N_ROWS = 6_000_000


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "large.gz"
    head = b"v 10400 3\ns 4 main\ni 1 1 1\nt 1 0\na 10 1\na 3 1\n"
    path.write_bytes(gzip.compress(head + b"+ 0\n+ 1\n- 0\n" * (N_ROWS // 2), 1))
    return path


def report_with(trace, status=0, **environment):
    arguments = ["report", trace, "--table", "heap", "--group-by", "size", "--columns", "count,peak", "--format", "csv"]
    return run(*arguments, status=status, env=os.environ | environment)


def test_columns_in_files_give_the_same_numbers_and_leave_nothing(large, tmp_path):
    result = report_with(large, TIDEMARK_MEMORY="8MB", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert result.stdout.split() == ["size,count,peak", "16,3000000,16", "3,3000000,9000000"]
    assert list((tmp_path / "cache").iterdir()) == []


def test_an_unusable_cache_folder_is_named(large):
    result = report_with(large, status=1, TIDEMARK_MEMORY="8MB", XDG_CACHE_HOME=str(large / "cache"))
    assert "no room" in result.stderr and str(large / "cache") in result.stderr


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer needs terabytes of address space")
def test_a_limit_on_address_space_gives_an_error(large):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (180 << 20, 180 << 20))

    result = run("info", large, status=1, preexec_fn=cap, env=os.environ | {"MALLOC_ARENA_MAX": "1"})
    assert "large.gz" in result.stderr and "ulimit -v" in result.stderr
