"""Small traces that use as much of each format as they can, for damaging and fuzzing."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from struct import pack, unpack_from
from typing import Any

from support import etl_writer as w
from support.paths import CLI

NATIVE_HEAD_SIZE = 16

HEAPTRACK = b"""v 10400 3
X app --option
I 1000 1000
s 3 app
s 4 main
s 5 app.c
s 7 libc.so
s 6 inline
s e operator new()
i 1000 1 2 3 a
i 1010 1 5 3 14 2 3 1e
i 2000 4
i 2010 4 6
t 1 0
t 2 1
t 3 2
t 4 2
a 10 2
a 4000 3
a 0 4
+ 0
+ 1
c a
R 20
- 0
+ 2
+ 0
S leak:main
# a comment
c 14
- 1
- 2
A
c 1e
"""


def etl_sample(n: int, marks: Sequence[str] = ("mark",), **options: Any) -> bytes:
    """Every kind of event that the reader knows, `n` times."""
    etl = w.EtlWriter(buffer_size=1024, **options)
    kernel = w.KERNEL if etl.pointer_size == 8 else 0x82000000
    etl.volume("\\Device\\Disk\\", "C:\\")
    etl.process(100, "app.exe", end=900)
    etl.thread(100, 101)
    etl.image(100, 0x400000, 0x10000, "\\Device\\Disk\\app.exe", w.Pdb("1" * 32, 1, "app.pdb"))
    etl.image(0, kernel, 0x10000, "ntoskrnl.exe")
    etl.file(0x5000, "data")
    etl.provider_event(0.5, "2" * 32, "Provider")
    etl.virtual_rundown(0.5, 100, 0x900000, 4 * w.PAGE, w.PAGE)
    etl.heap_ranges(0.5, 100, [(0x10000000, 4 * w.PAGE)])
    for i in range(1, n + 1):
        base = 0x10000000 + i * 0x10000
        etl.virtual_alloc(i, 100, base, 3 * w.PAGE, [kernel + 1, 0x400001])
        etl.virtual_free(i + 0.5, 100, base + w.PAGE, w.PAGE, w.DECOMMIT, cpu=1)
        etl.heap_alloc(i, 100, base, i, [0x400000 + i, 0x400001])
        etl.heap_realloc(i + 0.2, 100, base, base + 64, 2 * i)
        etl.heap_free(i + 1.5, 100, base + 64)
        etl.pool_alloc(i, kernel + 16 * i, 8, "Test", stack=[kernel + i])
        etl.pool_free(i + 2, kernel + 16 * i)
        etl.hard_fault(i, 101, 0x5000, w.PAGE, 0.1)
        etl.file_page(600, 2 * i, 0x5000)
        etl.private_page(600, 2 * i + 1, 100, base)
    for number, mark in enumerate(marks):
        etl.mark(700 + number, mark)
    etl.heap_destroy(800, 100)
    return etl.to_bytes()


def native_sample(folder: Path, *arguments: object) -> bytes:
    """What `tidemark-cli record ARGUMENTS` writes."""
    trace = folder / "sample.tidemark"
    subprocess.run([CLI, "record", "-qf", "-o", trace, *map(str, arguments)], check=True, capture_output=True)
    return trace.read_bytes()


def native_chunks(trace: bytes) -> list[bytes]:
    """Each chunk's type and content."""
    chunks, at = [], NATIVE_HEAD_SIZE
    while at < len(trace):
        kind, stored_size, _ = unpack_from("<4sII", trace, at)
        at += 12 + stored_size
        chunks.append(kind + subprocess.check_output(["zstd", "-d"], input=trace[at - stored_size:at]))
    return chunks


def native_from_chunks(head: bytes, chunks: list[bytes]) -> bytes:
    """Each content, at most 128 KB, goes into a zstd frame of one uncompressed block."""
    trace = head[:NATIVE_HEAD_SIZE]
    for chunk in chunks:
        size = len(chunk) - 4
        frame = pack("<IBI", 0xFD2FB528, 0xA0, size) + (size << 3 | 1).to_bytes(3, "little") + chunk[4:]
        trace += pack("<4sII", chunk[:4], len(frame), size) + frame
    return trace
