"""Synthetic .etl traces: how each event becomes rows."""

import random
import re
import zipfile

import pytest

from support import etl_writer as w
from support.cli import report, run
from support.etl_writer import PAGE, EtlWriter

APP, LIB = 0x400000, 0x10000000


def kernel_base(etl):
    return w.KERNEL if etl.pointer_size == 8 else 0x82000000


def machine(**options):
    etl = EtlWriter(**options)
    etl.volume("\\Device\\HarddiskVolume1\\", "D:\\")
    etl.volume("\\Device\\HarddiskVolume12\\", "C:\\")
    etl.volume("\\SystemRoot\\", "C:\\Windows\\")
    etl.process(4, "System")
    etl.process(100, "app.exe")
    etl.image(100, APP, 0x10000, "\\Device\\HarddiskVolume12\\App.EXE")
    etl.image(0, kernel_base(etl), 0x100000, "\\SystemRoot\\system32\\ntoskrnl.exe")
    etl.image(0, kernel_base(etl) + 0x200000, 0x10000, "\\SystemRoot\\System32\\drivers\\ACPI.sys")
    return etl


@pytest.fixture
def rows(tmp_path):
    def read(etl, table, columns, *arguments):
        """Single rows, each as its cells joined by |."""
        found = report(etl.write(tmp_path / "trace.etl"), table, "", "--columns", columns, *arguments)
        return sorted("|".join(row[column] for column in columns.split(",")) for row in found)

    return read


def groups(trace, table, keys, *arguments):
    found = report(trace, table, keys, "--columns", "size", *arguments)
    return {"|".join(row[key] for key in keys.split(",")): int(row["size"]) for row in found}


@pytest.mark.parametrize("header", ["system", "compact", "classic"])
@pytest.mark.parametrize("stacks", ["whole", "split", "keyed"])
@pytest.mark.parametrize("pointer_size, compressed", [(8, False), (8, True), (4, False), (4, True)])
def test_every_encoding_gives_the_same_rows(rows, pointer_size, compressed, stacks, header):
    etl = machine(pointer_size=pointer_size, compressed=compressed, stacks=stacks, header=header, buffer_size=1024)
    rng, expected = random.Random(1), {"commit": [], "heap": [], "pool": []}
    for i in range(1, 150):
        table, size, address = rng.choice(list(expected)), PAGE * rng.randint(1, 9), LIB + i * 0x10000
        inner, outer, end = rng.randrange(1, 0x1000), rng.randrange(1, 4), i + rng.randrange(200) + 0.5
        stack, frames = [APP + inner, APP + outer], f"app.exe!{outer:#x};app.exe!{inner:#x}"
        if table == "heap":
            etl.heap_alloc(i, 100, address, size, stack, cpu=rng.randrange(4))
            etl.heap_free(end, 100, address, cpu=rng.randrange(4))
        else:
            stack, frames = [kernel_base(etl) + inner, *stack], f"{frames};ntoskrnl.exe!{inner:#x}"
        if table == "commit":
            etl.virtual_alloc(i, 100, address, size, stack, cpu=rng.randrange(4))
            etl.virtual_free(end, 100, address, size, cpu=rng.randrange(4))
        if table == "pool":
            etl.pool_alloc(i, address, size, "Test", stack=stack, pid=100, cpu=rng.randrange(4))
            etl.pool_free(end, address, cpu=rng.randrange(4))
        expected[table].append(f"app.exe (100)|101|{size}|{i:.9f}|{end:.9f}|{frames}")
    for table, lifetimes in expected.items():
        assert rows(etl, table, "process,thread,size,alloc-time,free-time,stack") == sorted(lifetimes)


def test_commits_are_page_ranges(rows):
    etl = machine()
    etl.virtual_alloc(1, 100, LIB, 64 * PAGE, flags=w.RESERVE)
    etl.virtual_alloc(2, 100, LIB + 100, 4 * PAGE - 200, flags=w.COMMIT)
    etl.virtual_alloc(3, 100, LIB + 2 * PAGE, 8 * PAGE, flags=w.COMMIT)
    etl.virtual_alloc(4, 100, LIB + 32 * PAGE, PAGE, flags=0x80000)
    etl.virtual_free(5, 100, LIB + PAGE, PAGE, w.DECOMMIT)
    etl.virtual_alloc(6, 100, LIB + 64 * PAGE, PAGE)
    etl.virtual_free(7, 100, LIB, 0)
    assert rows(etl, "commit", "alloc-time,free-time,size,commit-kind") == [
        "2.000000000|5.000000000|4096|direct",
        "2.000000000|7.000000000|4096|direct",
        "2.000000000|7.000000000|8192|direct",
        "3.000000000|7.000000000|24576|direct",
        "6.000000000||4096|direct",
    ]


def test_a_rundown_gives_only_the_commits_that_it_can_place(tmp_path):
    etl = machine()
    etl.virtual_alloc(0.1, 100, 3 * LIB, PAGE)
    etl.virtual_rundown(0.2, 100, LIB, 8 * PAGE, 8 * PAGE)
    etl.virtual_rundown(0.2, 100, 2 * LIB, 8 * PAGE, 3 * PAGE)
    etl.virtual_rundown(0.2, 100, 3 * LIB, PAGE, PAGE)
    etl.virtual_free(1, 100, LIB, 2 * PAGE, w.DECOMMIT)
    trace = etl.write(tmp_path / "trace.etl")
    assert groups(trace, "commit", "type") == {"AOFO": 6 * PAGE, "AOFI": 2 * PAGE, "AIFO": PAGE}
    assert "earlier-commits (1)" in run("report", trace, "--table", "commit").stderr


def test_what_ends_a_heap_block(rows):
    etl = machine()
    etl.process(200, "brief.exe", start=0.5, end=8)
    etl.heap_alloc(1, 100, 0x1000, 10)
    etl.heap_realloc(2, 100, 0x1000, 0x1000, 20)
    etl.heap_realloc(3, 100, 0x1000, 0x2000, 30)
    etl.heap_free(4, 100, 0x2000)
    etl.heap_alloc(5, 100, 0x1000, 40)
    etl.heap_alloc(5, 100, 0x1000, 50, handle=0x5B0000)
    etl.heap_alloc(5, 200, 0x1000, 60)
    etl.heap_destroy(6, 100)
    etl.heap_alloc(9, 200, 0x3000, 70)
    assert rows(etl, "heap", "size,handle,freed-by,free-time") == [
        "10|0x2a0000|realloc|2.000000000",
        "20|0x2a0000|realloc|3.000000000",
        "30|0x2a0000|free|4.000000000",
        "40|0x2a0000|destroy|6.000000000",
        "50|0x5b0000||",
        "60|0x2a0000|exit|8.000000000",
        "70|0x2a0000|exit|9.000000000",
    ]


def test_a_reused_pid_is_another_process_and_exits_spare_the_pool(rows):
    etl = machine()
    etl.process(200, "first.exe", end=2)
    etl.process(200, "second.exe", start=5)
    etl.virtual_alloc(1, 200, LIB, PAGE)
    etl.pool_alloc(1, 0x9000, 16, "Test", pid=200)
    etl.virtual_alloc(4.999, 200, LIB, 2 * PAGE, [APP + 1], caller=100)
    assert rows(etl, "commit", "process,size,freed-by,module") == [
        "first.exe (200)|4096|exit|",
        "second.exe (200)|8192||app.exe",
    ]
    assert rows(etl, "pool", "process,freed-by") == ["first.exe (200)|"]


def test_an_address_means_the_image_that_was_loaded_then(rows):
    etl = machine()
    etl.process(200, "late.exe", rundown=9)
    etl.image(200, LIB, 0x10000, "old.dll", unload=2)
    etl.image(200, LIB, 0x20000, "new.dll", load=4)
    etl.image(200, APP, 0x10000, "late.exe", rundown=9)
    for time in (1, 3, 5):
        etl.heap_alloc(time, 200, time * 0x1000, time, [LIB + 0x10, APP + 0x20])
    assert rows(etl, "heap", "size,process,stack") == [
        "1|late.exe (200)|late.exe!0x20;old.dll!0x10",
        "3|late.exe (200)|late.exe!0x20;?!0x10000010",
        "5|late.exe (200)|late.exe!0x20;new.dll!0x10",
    ]


def test_a_module_is_a_build_however_its_path_is_spelled(tmp_path):
    etl = machine()
    for pid, folder, guid in (200, "C:\\64", "1" * 32), (300, "\\64", "1" * 32), (400, "C:\\32", "2" * 32):
        etl.process(pid, "host.exe")
        etl.image(pid, LIB, 0x10000, f"{folder}\\clr.dll", w.Pdb(guid, 1, "clr.pdb"))
        etl.heap_alloc(1, pid, 0x1000, 8, [LIB + 0x10])
    (tmp_path / "t.etl").write_bytes(etl.to_bytes())
    missing = run("report", tmp_path / "t.etl", "--table", "heap", "--symbols", tmp_path).stderr
    assert sorted(re.findall(r"clr.dll: clr.pdb \((\w)", missing)) == ["1", "2"]


def test_a_key_means_its_next_definition(rows):
    etl = machine()
    for time in (1, 2, 4, 6):
        etl.heap_alloc(time, 100, time * 0x1000, time)
        etl.stack_reference(time + 0.2, time, 100, 101, key=7)
    etl.stack_definition(2.1, 7, [APP + 1])
    etl.stack_definition(5, 7, [APP + 2])
    assert rows(etl, "heap", "size,stack")[:3] == ["1|app.exe!0x1", "2|app.exe!0x2", "4|app.exe!0x2"]


def test_a_late_user_half_completes_every_stack_of_its_system_call(rows):
    etl = machine(header="perfinfo")
    etl.pool_alloc(1, 0x1000, 1, "Test", stack=[w.KERNEL + 1], pid=100, cpu=1)
    etl.pool_alloc(1, 0x2000, 2, "Test", stack=[w.KERNEL + 2], pid=4, cpu=2)
    etl.pool_alloc(2, 0x3000, 3, "Test", stack=[w.KERNEL + 3], pid=100, cpu=1)
    etl.stack_piece(2.4, 2, 100, 101, [APP + 9], cpu=3)
    etl.pool_alloc(3, 0x4000, 4, "Test", stack=[w.KERNEL + 4], pid=100, cpu=1)
    etl.stack_piece(4, 4, 100, 101, [APP + 8])
    assert rows(etl, "pool", "size,pid,stack") == [
        "1|100|app.exe!0x9;ntoskrnl.exe!0x1",
        "2|4|ntoskrnl.exe!0x2",
        "3|100|app.exe!0x9;ntoskrnl.exe!0x3",
        "4|100|ntoskrnl.exe!0x4",
    ]


def test_another_events_stack_may_come_between_two_halves(rows):
    etl = machine()
    etl.pool_alloc(1, 0x1000, 1, "Test", stack=[w.KERNEL + 1], pid=100)
    etl.stack_piece(1.1, 1.1, 100, 101, [APP + 8])
    etl.stack_piece(1.2, 1, 100, 101, [APP + 9])
    assert rows(etl, "pool", "stack") == ["app.exe!0x9;ntoskrnl.exe!0x1"]


def test_a_callback_has_kernel_frames_between_user_frames(rows):
    etl = machine()
    etl.heap_alloc(1, 100, 0x1000, 1, [APP + 1, w.KERNEL + 2, APP + 3])
    assert rows(etl, "heap", "stack") == ["app.exe!0x3;ntoskrnl.exe!0x2;app.exe!0x1"]


def test_idle_threads_and_events_of_one_tick_keep_their_own_stacks(rows):
    etl = machine()
    for n in range(1, 7):
        etl.pool_alloc(1, n * 0x1000, n, "Test", stack=[w.KERNEL + n], pid=0, tid=0, cpu=n % 2)
    assert rows(etl, "pool", "size,stack") == [f"{n}|ntoskrnl.exe!0x{n}" for n in range(1, 7)]


def test_pool_kinds_tags_and_sessions(rows):
    etl = machine()
    etl.pool_alloc(1, 0x1000, 1, "Io", w.NON_PAGED | 4)
    etl.pool_alloc(1, 0x2000, 2, "Pro\xe3", w.NO_EXECUTE)
    etl.pool_alloc(1, 0x3000, 3, "A\1\0B", w.PAGED | 0x10000000)
    etl.pool_alloc(1, 0x4000, 4, "Gdi1", w.PAGED | w.SESSION, session=1)
    etl.pool_alloc(1, 0x4000, 5, "Gdi2", w.SESSION, session=2)
    etl.pool_free(2, 0x4000, session=1)
    assert rows(etl, "pool", "size,pool-tag,paged,pool-kind,freed-by") == [
        "1|Io|Non-paged|Non-paged|",
        "2|Proc|Non-paged|NX non-paged|",
        "3|A\\x01\\x00B|Paged|Paged|",
        "4|Gdi1|Paged|Session paged|free",
        "5|Gdi2|Non-paged|Session non-paged|",
    ]


def test_a_drivers_steady_memory_and_its_spike(tmp_path):
    etl, acpi = machine(), w.KERNEL + 0x200000
    etl.pool_alloc(1, 0x1000, 500, "AcpS", stack=[w.KERNEL + 1, acpi + 0x10, w.KERNEL + 2])
    etl.pool_alloc(10, 0x2000, 9000, "AcpB", w.NO_EXECUTE, [w.KERNEL + 1, acpi + 0x20, w.KERNEL + 2])
    etl.pool_free(11, 0x2000)
    etl.pool_alloc(12, 0x3000, 70, "MmSt", w.PAGED, [w.KERNEL + 1, w.KERNEL + 3, APP + 1], pid=100)
    etl.pool_alloc(13, 0x4000, 8, "None")
    etl.pool_alloc(31, 0x5000, 1, "AcpS", stack=[w.KERNEL + 1, acpi + 0x10, w.KERNEL + 2])
    trace = etl.write(tmp_path / "boot.etl")
    assert groups(trace, "pool", "pool-tag-module") == {"acpi.sys": 9501, "ntoskrnl.exe": 70, "Unknown": 8}
    assert groups(trace, "pool", "paged,impacting-type,stack", "--to", 30, "--filter", "pool-tag-module=acpi.sys") == {
        "Non-paged|Impacting|ntoskrnl.exe!0x2;acpi.sys!0x10;ntoskrnl.exe!0x1": 500,
        "Non-paged|Transient|ntoskrnl.exe!0x2;acpi.sys!0x20;ntoskrnl.exe!0x1": 9000,
    }


POOL_TAGS = """Io   - nt!io        - general IO allocations
rem Old  - gone.sys - a comment
//   <PoolTag> - <binary-name> - <Description>

Ntf? - NTFS.sys     - any of NTFS
Ntfx - other.sys    - but for this one – née Ntfy
Ud*  - udfs.sys
AcpS - <unknown>    - the stack tells
a -b\t-\tdash.sys\t-\ta dash in the tag
"""


@pytest.mark.parametrize(
    "encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_pool_tags_file(tmp_path, encoding, newline):
    expected = {"Io": "ntoskrnl.exe", "Ntfn": "ntfs.sys", "Ntf": "ntfs.sys", "Ntfx": "other.sys", "Udfa": "udfs.sys"}
    expected |= {"AcpS": "acpi.sys", "Old": "acpi.sys", "io": "acpi.sys", "a -b": "dash.sys"}
    etl = machine()
    for i, tag in enumerate(expected, 1):
        etl.pool_alloc(i, i * 0x1000, 1, tag, stack=[w.KERNEL + 0x200010])
    (tmp_path / "pooltag.txt").write_text(POOL_TAGS, encoding, newline=newline)
    trace = etl.write(tmp_path / "trace.etl")
    found = groups(trace, "pool", "pool-tag,pool-tag-module", "--pool-tags", tmp_path / "pooltag.txt")
    assert set(found) == {f"{tag}|{module}" for tag, module in expected.items()}


def test_pool_tags_from_a_web_page_and_lines_that_do_not_fit(tmp_path):
    etl = machine()
    etl.pool_alloc(1, 0x1000, 1, "Web")
    etl.pool_alloc(2, 0x2000, 2, "Odd")
    (tmp_path / "tags").write_text("Web\u00a0\u2013 web.sys \u2013 pasted\nOdd - Only a description\n", "utf-8")
    arguments = etl.write(tmp_path / "trace.etl"), "--pool-tags", tmp_path / "tags"
    assert groups(arguments[0], "pool", "pool-tag-module", *arguments[1:]) == {"web.sys": 1, "Unknown": 2}
    assert "Only a description" in run("report", *arguments, "--table", "pool").stderr


def test_a_wrong_pool_tags_file_is_named(tmp_path):
    trace = machine().write(tmp_path / "trace.etl")
    (tmp_path / "notes.txt").write_text("nothing of the kind\n")
    for name, cause in (("notes.txt", "no line in it reads like"), ("absent.txt", "No such file")):
        message = run("info", trace, "--pool-tags", tmp_path / name, status=1).stderr
        assert name in message and cause in message


@pytest.mark.parametrize("pointer_size", [4, 8])
def test_resident_set(tmp_path, pointer_size):
    etl = machine(pointer_size=pointer_size)
    etl.file(0x5000, "\\Device\\HarddiskVolume12\\Windows\\System32\\drivers\\ACPI.sys", 9)
    etl.file(0x6000, "\\Device\\HarddiskVolume1\\data.db", 9)
    etl.file(0x7000, "\\Device\\HarddiskVolume12\\App.EXE", 9)
    etl.thread(100, 101, rundown=9, user_stack=(0x20000, 0x30000))
    etl.heap_ranges(9, 100, [(0x40000, 0x1000), (0x50000, 0x1000)])
    for frame in range(5):
        etl.file_page(8, frame, 0x5000, image=True, page_list=w.ACTIVE if frame < 3 else w.STANDBY)
    etl.page(8, 5, 6, kernel_base(etl) + 0x201000)
    etl.file_page(8, 6, 0x6000, page_list=w.MODIFIED)
    etl.file_page(8, 7, 0x7000, image=True)
    for frame, address in enumerate((0x21000, 0x50000, APP, LIB), 10):
        etl.private_page(8, frame, 100, address)
    etl.page(8, 20, 5, kernel_base(etl) + 0x900000)
    etl.page(8, 21, 0, 0, page_list=1)
    trace = etl.write(tmp_path / "trace.etl")
    assert groups(trace, "resident", "process-name,page-category,page-list,path") == {
        "Unknown|Driver|Active|C:\\Windows\\System32\\drivers\\ACPI.sys": 3 * PAGE,
        "Unknown|Driver|Standby|C:\\Windows\\System32\\drivers\\ACPI.sys": 2 * PAGE,
        "N/A|Driver|Active|C:\\Windows\\System32\\drivers\\ACPI.sys": PAGE,
        "Unknown|MapFile|Modified|D:\\data.db": PAGE,
        "Unknown|Image|Active|C:\\App.EXE": PAGE,
        "app.exe|UserStack|Active|": PAGE,
        "app.exe|Win32Heap|Active|": PAGE,
        "app.exe|CopyOnWriteImage|Active|C:\\App.EXE": PAGE,
        "app.exe|VirtualAlloc|Active|": PAGE,
        "N/A|NonPagedPool|Active|": PAGE,
    }


def test_snapshots_stay_apart_and_odd_pages_become_notices(tmp_path):
    etl = machine()
    for time, frames in ((1, range(5)), (1.1, range(3)), (7, range(10, 12))):
        for frame in frames:
            etl.private_page(time + frame * 1e-6, frame, 100, LIB + frame * PAGE)
    for length in (16, 28, 48):
        etl.kernel_event(7.1, 0x0223, bytes([0x60]) + bytes(length - 1))
    etl.page(7.1, 30, 15, 0)
    etl.page(7.1, w.KERNEL, 5, 3)
    trace = etl.write(tmp_path / "trace.etl")
    assert groups(trace, "resident", "process-name") == {"app.exe": 2 * PAGE}
    assert groups(trace, "resident", "process-name", "--filter", "snapshot=1.100000000") == {"app.exe": 3 * PAGE}
    notices = run("report", trace, "--table", "resident").stderr
    assert "unknown-page-layout (3)" in notices and "unknown-pages (2)" in notices


@pytest.mark.parametrize("pointer_size", [4, 8])
def test_hard_faults_follow_reused_threads_and_file_keys(rows, pointer_size):
    etl = machine(pointer_size=pointer_size, frequency=2_500_000)
    etl.thread(100, 7, end=2)
    etl.thread(4, 7, start=3)
    etl.file(0x5000, "\\Device\\HarddiskVolume1\\größe 😀.db", 2, hook=0x0423)
    etl.file(0x5000, "\\Device\\Other\\new\ud800", 9)
    etl.hard_fault(1, 7, 0x5000, 512, 0.25)
    etl.hard_fault(4, 7, 0x5000, 1024, 0.5)
    etl.hard_fault(5, 8, 0x6000, 2048, 0.5)
    assert rows(etl, "hard-faults", "time,io-time,process-name,path,size") == [
        "1.000000000|0.250000000|app.exe|D:\\größe 😀.db|512",
        "4.000000000|0.500000000|System|\\Device\\Other\\new\ufffd|1024",
        "5.000000000|0.500000000|Unknown||2048",
    ]


def test_info_names_marks_and_what_cannot_be_decoded(tmp_path):
    etl = machine()
    etl.mark(1.5, "login done")
    etl.provider_event(2, "901d2afa-4ff6-46d7-8d0e-53645e1a47f5")
    etl.provider_event(2, "11111111-2222-3333-4444-555555555555", "Contoso.CustomHeap")
    etl.provider_event(2, "aaaaaaaa-2222-3333-4444-555555555555")
    etl.events_lost = 12
    result = run("info", etl.write(tmp_path / "trace.etl"))
    for text in ("login done", "heap snapshots", "Contoso.CustomHeap", "aaaaaaaa-2222-3333-4444-555555555555"):
        assert text in result.stdout
    assert "wpr -start VirtualAllocation" in result.stdout
    assert "lost-events" in result.stdout + result.stderr


def test_a_zip_merges_the_files_of_one_recording(tmp_path):
    kernel, heap, other = machine(), EtlWriter(compressed=True, buffer_size=1024), EtlWriter(buffer_size=1024)
    kernel.end, heap.start, other.start = 10, 2, 500
    heap.heap_alloc(3, 100, 0x1000, 64, [APP + 1])
    other.heap_alloc(501, 100, 0x2000, 32)
    with zipfile.ZipFile(tmp_path / "trace.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, etl in (("run\\heap.ETL", heap), ("kernel", kernel), ("other.etl", other)):
            archive.writestr(name, etl.to_bytes())
        archive.writestr("__MACOSX/._kernel.etl", "no trace")
    assert groups(tmp_path / "trace.zip", "heap", "process,stack", "--from", 3) == {"app.exe (100)|app.exe!0x1": 64}
    assert groups(tmp_path / "trace.zip", "heap", "type", "--from", "3.000000001") == {"AOFO": 64}
    assert "other.etl" in run("report", tmp_path / "trace.zip", "--table", "heap").stderr
