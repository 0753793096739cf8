"""`record --resident`, held against what a program touched and against its own smaps."""

import os
import re
import subprocess
from collections import Counter

import pytest

from support import cli
from support.paths import CLI, ROOT

MB = 1 << 20


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    program = tmp_path_factory.mktemp("resident") / "pages"
    subprocess.run(["gcc", "-O1", "-D_GNU_SOURCE", ROOT / "tests/e2e/kernel/pages.c", "-o", program], check=True)
    return program


@pytest.fixture(params=["with frame numbers", "without"])
def launcher(request):
    """The kernel gives physical page numbers only to CAP_SYS_ADMIN."""
    if request.param == "without":
        return ["setpriv", "--bounding-set=-sys_admin"] if os.geteuid() == 0 else []
    if os.geteuid() != 0:
        pytest.skip("needs root")
    return []


def record(folder, *command, launcher=(), status=0):
    trace = folder / "resident.tidemark"
    arguments = [*launcher, CLI, "record", "--resident", "-o", trace, "--", *command]
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=300)
    assert result.returncode == status, result.stderr
    return trace, result


def sizes(trace, key, *filters):
    arguments = [word for condition in filters for word in ("--filter", condition)]
    rows = cli.report(trace, "resident", key, "--exclude", "page-category=Driver", *arguments)
    return Counter({row[key]: int(row["size"]) for row in rows})


def resident_by_name(smaps):
    result = Counter()
    for name, kilobytes in re.findall(r"^[0-9a-f]+-\S+ \S+ \S+ \S+ \d+ *(.*)\n(?:.*\n)*?Rss: +(\d+)", smaps, re.M):
        result[name] += int(kilobytes) * 1024
    return result


def test_categories_and_totals_agree_with_smaps(pages, launcher, tmp_path):
    data = tmp_path / "some data.bin"
    data.write_bytes(os.urandom(3 * MB))
    trace, result = record(tmp_path, pages, "kinds", data, launcher=launcher)
    assert set(sizes(trace, "snapshot")) == {"loaded", "loaded (2)", "exit"}

    kinds = sizes(trace, "page-category", "snapshot=loaded (2)")
    assert 12 * MB <= kinds["Heap"] < 12.2 * MB
    assert 2 * MB <= kinds["Stack"] < 2.2 * MB
    assert 24 * MB <= kinds["Anonymous"] < 24.5 * MB
    assert kinds["Shared"] == 5 * MB
    assert kinds["MapFile"] == 3 * MB, "the file is mapped twice, and counts once"

    smaps = resident_by_name(result.stdout)
    paths = sizes(trace, "path", "snapshot=loaded (2)")
    assert paths[str(data)] == 3 * MB
    assert not [path for path in paths if "tidemark" in os.path.basename(path) or "SYSV" in path]
    libc = next(path for path in paths if "libc.so" in path)
    assert paths[libc] == pytest.approx(smaps[libc], abs=192 << 10)
    # Printing smaps took a buffer of 1 MB.
    own = sum(size for name, size in smaps.items() if not re.search(r"tidemark-preload|:tidemark|SYSV", name))
    assert kinds.total() == pytest.approx(own - 3 * MB - MB, abs=MB / 2)

    at_exit = sizes(trace, "page-category")
    assert at_exit["Heap"] < MB and 4 * MB <= at_exit["Anonymous"] < 6 * MB


def test_the_recorders_own_memory_is_left_out(pages, tmp_path):
    def anonymous_bytes(smaps):
        by_name = resident_by_name(smaps)
        return by_name[""] + by_name["[anon:tidemark]"]

    alone = anonymous_bytes(subprocess.check_output([pages, "deep-threads"], text=True))
    trace, result = record(tmp_path, pages, "deep-threads")
    assert anonymous_bytes(result.stdout) > alone + 6 * MB
    kinds = sizes(trace, "page-category")
    assert kinds["Anonymous"] + kinds["Stack"] + kinds["Heap"] == pytest.approx(alone, abs=MB / 2)


def test_pages_are_on_a_list_where_the_kernel_tells(pages, launcher, tmp_path):
    trace, _ = record(tmp_path, pages, launcher=launcher)
    lists = sizes(trace, "page-list")
    if not launcher and os.access("/proc/kpageflags", os.R_OK):
        assert lists["Active"] + lists["Inactive"] >= 24 * MB
    else:
        assert set(lists) == {""}


def test_shared_pages_count_once(pages, launcher, tmp_path):
    trace, _ = record(tmp_path, pages, "family", launcher=launcher)
    kinds = sizes(trace, "page-category", "snapshot=family")
    assert kinds["Shared"] == 5 * MB
    assert 40 * MB <= kinds["Anonymous"] < 41 * MB
    *children, parent = sorted(sizes(trace, "process", "snapshot=family").values())
    assert len(children) == 2 and all(4 * MB <= size < 5 * MB for size in children)
    assert parent > 37 * MB


def test_the_last_snapshot_shows_the_program_behind_a_wrapper(pages, tmp_path):
    trace, _ = record(tmp_path, "sh", "-c", '/bin/true; "$0"; /bin/true; exit 0', pages)
    processes = sizes(trace, "process-name")
    assert set(processes) == {"sh", "pages"}
    assert processes["pages"] > 24 * MB


@pytest.mark.parametrize("wrapper, status", [((), 137), (("sh", "-c", '"$0" "$1"; exit 0'), 0)])
def test_a_killed_program_has_a_snapshot(pages, tmp_path, wrapper, status):
    trace, result = record(tmp_path, *wrapper, pages, "killed", status=status)
    assert set(sizes(trace, "snapshot")) == {"last seen"}
    assert sizes(trace, "process-name")["pages"] > 24 * MB
    assert "ended without warning" in result.stderr
