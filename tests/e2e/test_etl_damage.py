"""Cut and damaged .etl files give what is readable, and say so."""

import io
import random
import struct
import zipfile

import pytest

from support.cli import report, run, total
from support.etl_writer import KERNEL, PAGE, EtlWriter, Pdb, buffer_header, xpress

N_BLOCKS = 400


def sample(**options):
    etl = EtlWriter(buffer_size=2048, **options)
    etl.process(100, "app.exe", end=900)
    etl.thread(100, 101)
    etl.image(100, 0x400000, 0x10000, "app.exe", Pdb("11111111-2222-3333-4444-555555555555", 1, "app.pdb"))
    etl.image(0, KERNEL, 0x10000, "ntoskrnl.exe")
    etl.file(0x5000, "data")
    for i in range(1, N_BLOCKS + 1):
        etl.heap_alloc(i, 100, i * 0x100, 1, [0x400000 + i, 0x400001])
    for i in range(500, 540):
        etl.virtual_alloc(i, 100, i * PAGE, 2 * PAGE, [KERNEL + 1, 0x400001])
        etl.pool_alloc(i, KERNEL + i, 8, "Test", stack=[KERNEL + i])
        etl.hard_fault(i, 101, 0x5000, PAGE, 0.1)
        etl.file_page(600, i, 0x5000)
    return etl.to_bytes()


def zipped(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("trace.etl", data)
    return out.getvalue()


def buffer_start(data, index):
    at = 0
    for _ in range(index):
        at += struct.unpack_from("<I", data, at)[0]
    return at


@pytest.fixture
def read(tmp_path):
    def blocks_and_notices(data):
        (tmp_path / "trace").write_bytes(data)
        notices = run("report", tmp_path / "trace", "--table", "heap").stderr
        return total(report(tmp_path / "trace", "heap", "process"), "count"), notices

    return blocks_and_notices


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cut_file_gives_what_precedes_the_cut(read, compressed):
    data = sample(compressed=compressed)
    assert read(data) == (N_BLOCKS, "")
    assert read(data + bytes(5000)) == (N_BLOCKS, "")
    start, end = buffer_start(data, 8), buffer_start(data, 9)
    results = [read(data[:length]) for length in (start, start + 30, (start + end) // 2, end)]
    assert all("cut off" in notices for _, notices in results)
    assert 0 < results[0][0] == results[1][0] < results[2][0] < results[3][0]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("offset, notice", [(0, "skipped-bytes"), (72, "damaged-buffers")])
def test_reading_goes_on_after_a_damaged_buffer(read, compressed, offset, notice):
    data = bytearray(sample(compressed=compressed))
    at = buffer_start(data, 5) + offset
    data[at:at + 8] = b"\xee" * 8
    n_blocks, notices = read(data)
    assert N_BLOCKS - 20 < n_blocks < N_BLOCKS and notice in notices


def test_a_cut_zip_gives_what_precedes_the_cut(read):
    # libarchive unpacks 256 KB at a time, and drops the last part before a cut.
    etl = EtlWriter()
    for i in range(1, 20001):
        etl.heap_alloc(i, 100, i * 0x100, 1)
    data = zipped(etl.to_bytes())
    n_blocks, notices = read(data[:len(data) // 2])
    assert 5000 < n_blocks < 11000 and "zip is cut off" in notices


def test_short_records_are_left_out(read):
    etl = EtlWriter()
    etl.heap_alloc(1, 100, 0x1000, 1)
    etl.kernel_event(2, 0x1021, bytes(20), pid=100)
    n_blocks, notices = read(etl.to_bytes())
    assert n_blocks == 1 and "short-records (1)" in notices


def test_what_cannot_be_read_at_all_names_file_and_cause(tmp_path):
    data, size = sample(), 8 << 20
    packed = xpress(bytes(size))
    for content, cause in (
        (data[:200], "inside its header"),
        (data[:360] + bytes(8) + data[368:], "clock"),
        (zipped(b"just text"), "holds no .etl"),
        (zipped(data)[:40], "no .etl file can be read"),
        (data[:2048] + (buffer_header(72 + len(packed), 72 + size, 0, True) + packed) * 100, "expands"),
    ):
        (tmp_path / "bad.etl").write_bytes(content)
        message = run("info", tmp_path / "bad.etl", status=1).stderr
        assert "bad.etl" in message and cause in message


@pytest.mark.parametrize("options", [{}, {"compressed": True, "stacks": "keyed"}])
def test_random_damage_never_crashes(tmp_path, options):
    data, rng = sample(**options), random.Random(1)
    for _ in range(100):
        damaged = bytearray(data)
        for _ in range(rng.choice((1, 10, 200))):
            damaged[rng.randrange(len(data))] = rng.choice((0, 0x80, 0xFF, rng.randrange(256)))
        (tmp_path / "trace").write_bytes(damaged)
        result = run("info", tmp_path / "trace", status=None)
        assert result.returncode in (0, 1) and "CRITICAL" not in result.stderr
