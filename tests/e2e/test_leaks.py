"""What was never freed, and suppressions."""

import json

import pytest

from support import cli
from support.paths import CORPUS
from support.planted import LEAKY
from support.recording import record

NEVER_FREED = "--filter", "freed-by=", "--filter", "freed-by=exit"


def leaks(trace, *arguments):
    rows = cli.report(trace, "heap", "suppressed-by", *NEVER_FREED, *arguments)
    return {row["suppressed-by"]: int(row["size"]) for row in rows}


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return record(tmp_path_factory.mktemp("leaks"), "sh", "-c", f"{LEAKY} leak 100; true").trace


def suppressed(folder, trace, content):
    (folder / "known.supp").write_bytes(content)
    return leaks(trace, "--filter", "process-name=leaky", "--suppressions", folder / "known.supp")


@pytest.mark.parametrize("pattern, size", [
    ("forget_settings", 300_000),
    ("^forget*ts$", 1_000_000),
    ("findings/leaky.c", 1_300_000),
    ("/leaky$", 1_300_000),
    ("^settings", 0),
    ("Forget", 0),
])
def test_patterns(tmp_path, trace, pattern, size):
    expected = {pattern: size, "": 1_300_000 - size}
    assert suppressed(tmp_path, trace, f"leak:{pattern}".encode()) == {key: n for key, n in expected.items() if n}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(tmp_path, trace, encoding, line_end):
    text = line_end.join([" Leak: forget_settings\t", "", "# déjà vu", "leak:nothing"])
    assert suppressed(tmp_path, trace, text.encode(encoding)) == {"forget_settings": 300_000, "": 1_000_000}


def test_bad_files(tmp_path, trace):
    path = tmp_path / "known.supp"
    assert "known.supp" in cli.run("findings", trace, "--suppressions", path, status=1).stderr
    path.write_bytes("leak:x".encode("utf-16-le"))
    assert "byte order mark" in cli.run("findings", trace, "--suppressions", path, status=1).stderr
    path.write_bytes(b"#" * (5 << 20))
    assert "at most 4 MB" in cli.run("findings", trace, "--suppressions", path, status=1).stderr
    path.write_text("leak:a\nrace:b\nleak:\n")
    assert "line 2 and 1 more" in cli.run("findings", trace, "--suppressions", path).stderr


def test_findings_count_suppressed_bytes_apart(tmp_path, trace):
    (tmp_path / "known.supp").write_text("leak:forget_requests\n")
    arguments = "findings", trace, "--suppressions", tmp_path / "known.supp"
    result = json.loads(cli.run(*arguments, "--format", "json").stdout)
    assert [item["frame"] for item in result["findings"] if item["kind"] == "never-freed"] == ["leaky!forget_settings"]
    assert result["suppressed"] == [{"table": "heap", "pattern": "forget_requests", "bytes": 1_000_000}]
    assert "976.56 KB by leak:forget_requests" in cli.run(*arguments).stdout


@cli.needs_corpus
def test_embedded_in_a_heaptrack_file():
    found = leaks(CORPUS / "heaptrack" / "heaptrack.embedded_lsan_suppressions.84207.zst")
    assert (found.pop(""), sum(found.values())) == (5, 5)


@cli.needs_corpus
def test_heaptracks_own_file():
    folder = CORPUS / "heaptrack"
    found = leaks(folder / "heaptrack.david.18594.gz", "--suppressions", folder / "suppressions.txt")
    assert "" not in found and sum(found.values()) == 30463
