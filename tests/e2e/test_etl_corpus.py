"""Real .etl traces, held against what other readers found in them."""

import csv
import random
import re
import subprocess
import sys
import zipfile
from collections import Counter
from decimal import Decimal

import pytest

from support.cli import needs_corpus, report, run, total
from support.etl_writer import EtlWriter, Pdb
from support.paths import CORPUS, SHARED

pytestmark = needs_corpus

# As dissect.etl counts them.
RECORDS = {
    "bigfiles/slow-ppt-trace.etl.zip": 505715,
    "dotnet-performance/DynamicEvents.etl.zip": 28693,
    "etl-parser/ShutdownPerfDiagLogger.etl.xz": 17078,
    "etl-parser/lxcore_kernel.etl": 4,
    "etwanalyzer/TraceLoggingTester.etl.xz": 172716,
    "filtrace/etw.etl": 23249,
    "perfview/SelfDescribingSingleEvent.etl": 23,
    "perfview/diaghub-etls.zip": 62379 + 16335 + 4 + 22035,
    "perfview/gcevents.etl.zip": 71,
    "perfview/gcrundownevents.etl.zip": 112,
    "perfview/net.4.5.2.x64.etl.zip": 179474,
    "perfview/net.4.5.x86.etl.zip": 185961,
    "perfview/primitive-types.etl.zip": 7,
    "perfview/smallEtlFile.etl": 2,
    "sawbuck/image_data_32_v0.etl": 27,
    "sawbuck/image_data_32_v1.etl": 27,
    "sawbuck/image_data_32_v2.etl": 27,
    "sawbuck/image_data_64_v2.etl": 27,
    "sawbuck/process_data_32_v3.etl": 9,
    "tx/HTTP_Server.etl": 2042,
}
CPU_PROFILES = ["perfview/net.4.5.2.x64", "perfview/net.4.5.x86", "bigfiles/slow-ppt-trace"]


def counts(info):
    return {name: int(value) for name, value in re.findall(r"^ *(\S.*?):? +(\d+)$", info, re.MULTILINE)}


@pytest.mark.parametrize("name", RECORDS)
def test_every_record_is_read(name):
    result = run("info", CORPUS / name)
    assert counts(result.stdout)["Records"] == RECORDS[name]
    assert "wpr -start VirtualAllocation" in result.stdout
    assert not re.search("damaged|cut off|short-records", result.stdout + result.stderr)


@pytest.mark.parametrize(
    "name, process",
    [("filtrace/etw.etl", "HotLoopBench"), ("bigfiles/slow-ppt-trace.etl.zip", "POWERPNT.EXE")],
)
def test_processes_have_names(name, process):
    assert process in run("info", CORPUS / name).stdout


def test_rundowns_at_the_end_list_every_process():
    assert counts(run("info", CORPUS / "etwanalyzer/TraceLoggingTester.etl.xz").stdout)["Processes"] == 486


@pytest.mark.parametrize("name", CPU_PROFILES[:2])
def test_counts_equal_perfviews(name):
    baseline = (CORPUS / f"{name}.baseline.txt").read_text()
    kinds = r"(?:Image/(?:DC|Load|Unload)|Process/|Memory/|DiskIO/|Thread/St|ImageID|MetaData)[^:]*"
    expected = re.findall(rf"^COUNT (?:Windows Kernel|KernelTraceControl)/({kinds}):(\d+)", baseline, re.MULTILINE)
    found = counts(run("info", CORPUS / f"{name}.etl.zip").stdout)
    assert len(expected) > 20
    assert [(kind, str(found.get(kind))) for kind, _ in expected] == expected


@pytest.mark.parametrize("name, count, size", [(CPU_PROFILES[0], 153, 2722816), (CPU_PROFILES[1], 35, 474112)])
def test_hard_faults_equal_perfviews(name, count, size):
    columns = "time,io-time,pid,process-name,thread,address,path,size"
    rows = report(CORPUS / f"{name}.etl.zip", "hard-faults", "", "--columns", columns)
    assert (len(rows), total(rows, "size")) == (count, size)

    baseline = (CORPUS / f"{name}.baseline.txt").read_text().replace(",", "")
    events = re.findall(r"^EVENT ([\d.]+): Windows Kernel/Memory/HardFault (.*)", baseline, re.MULTILINE)
    assert len(events) == 5
    for (time, text), row in zip(events, sorted(rows, key=lambda row: Decimal(row["time"]))):
        fields = dict(re.findall(r"(\w+)=([^;]*);", text))
        for column, milliseconds in (("time", time), ("io-time", fields["ElapsedTimeMSec"])):
            assert abs(Decimal(row[column]) * 1000 - Decimal(milliseconds)) <= Decimal("0.0005")
        assert (row["pid"], row["thread"], row["size"]) == (fields["PID"], fields["TID"], fields["ByteCount"])
        assert (row["process-name"], row["address"]) == (fields["PName"] + ".exe", fields["VirtualAddress"])
        assert row["path"].startswith(fields["FileName"].removesuffix("..."))


def test_an_images_identity_finds_its_pdb_in_a_store(tmp_path):
    folder = tmp_path / "System.ni.pdb" / "E40DA7A49F8C3F0108E7C835B342F3821"
    folder.mkdir(parents=True)
    with zipfile.ZipFile(CORPUS / "perfview/net.4.5.x86.etl.zip") as archive:
        member = next(name for name in archive.namelist() if name.endswith("System.ni.pdb"))
        (folder / "System.ni.pdb").write_bytes(archive.read(member))
    etl = EtlWriter()
    for age in (1, 2):
        pdb = Pdb("e40da7a4-9f8c-3f01-08e7-c835b342f382", age, "C:\\build\\System.ni.pdb")
        etl.image(100 * age, 0x10000000, 0x1000000, "System.ni.dll", pdb)
        etl.heap_alloc(age, 100 * age, 0x1000, 8, [0x10200000])
    rows = report(etl.write(tmp_path / "t.etl"), "heap", "pid,stack", "--symbols", tmp_path)
    named = {row["pid"]: row["stack"] != "system.ni.dll!0x200000" for row in rows}
    assert named == {"100": True, "200": False}


def nanoseconds(seconds):
    return int(Decimal(seconds) * 10**9) if seconds else 1 << 62


@pytest.fixture(scope="module", params=CPU_PROFILES)
def grafted(request, tmp_path_factory):
    """A real trace with memory events in place of its CPU samples, and the lifetimes that they mean."""
    folder, source = tmp_path_factory.mktemp("graft"), CORPUS / f"{request.param}.etl.zip"
    subprocess.run([sys.executable, "-B", SHARED / "tools/graft.py", source, folder / "t.etl", folder / "t.csv"],
                   check=True)
    with open(folder / "t.csv") as file:
        lifetimes = list(csv.DictReader(file))
    for row in lifetimes:
        row["life"] = nanoseconds(row["alloc-time"]), nanoseconds(row["free-time"])
    return folder / "t.etl", lifetimes


@pytest.mark.parametrize("table, owner", [("commit", None), ("heap", "handle"), ("pool", "pool-tag")])
def test_grafted_lifetimes_in_any_range(grafted, table, owner):
    trace, lifetimes = grafted[0], [row for row in grafted[1] if row["table"] == table]
    rng, moments = random.Random(1), [time for row in lifetimes for time in row["life"] if time < 1 << 62]
    for _ in range(25):
        start, end = sorted(time + rng.choice((0, 0, 1, -1, 12345)) for time in rng.sample(moments, 2))
        end += start == end
        expected, found = Counter(), Counter()
        for row in lifetimes:
            born, freed = row["life"]
            if born < end and freed >= start:
                key = row["pid"], row["owner"], f"A{'OI'[born >= start]}F{'OI'[freed < end]}"
                expected[key, "size"] += int(row["size"])
                expected[key, "impacting-size"] += int(row["size"]) * ((born >= start) - (freed < end))
                expected[key, "count"] += table != "commit"
        keys = f"pid,{owner},type" if owner else "pid,type"
        for row in report(trace, table, keys, "--from", f"{start}ns", "--to", f"{end}ns"):
            for column in ("size", "impacting-size", "count")[:3 if owner else 2]:
                found[(row["pid"], row.get(owner, ""), row["type"]), column] += int(row[column])
        assert found == expected


@pytest.mark.parametrize("table", ["commit", "heap", "pool"])
def test_grafted_times_are_exact_and_stacks_end_in_the_sampled_module(grafted, table):
    def sizes(rows, *keys):
        sums = Counter()
        for row in rows:
            sums[tuple(row[key] for key in keys)] += int(row["size"])
        return sums

    expected = [row for row in grafted[1] if row["table"] == table]
    found = report(grafted[0], table, "", "--columns", "pid,module,alloc-time,free-time,size")
    assert sizes(found, "pid", "alloc-time", "free-time") == sizes(expected, "pid", "alloc-time", "free-time")
    # A sample's address is not always the innermost frame of its stack.
    modules = sizes(expected, "alloc-time", "module")
    assert len(modules - sizes(found, "alloc-time", "module")) <= 1 + len(modules) // 200
