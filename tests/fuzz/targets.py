"""What `./dev fuzz` can fuzz, and the inputs that each target starts from."""

import io
import re
import subprocess
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from support import msf, samples, symbols
from support.etl_writer import xpress
from support.known_heap import random_blocks, write_heap
from support.paths import CORPUS, DEMO, ROOT

CASES = ROOT / "tests" / "fuzz" / "cases"


class Target(NamedTuple):
    program: str
    max_length: int
    seeds: Callable[[Path], Iterator[bytes]]  # given a scratch folder


def files(folder: Path, pattern: str) -> Iterator[bytes]:
    return (path.read_bytes() for path in sorted(folder.glob(pattern)))


def xpress_seeds(scratch: Path) -> Iterator[bytes]:
    for data in (b"abc" * 300, bytes(40000), samples.etl_sample(1)):
        yield (len(data) - 1).to_bytes(2, "little") + xpress(data)


def etl_seeds(scratch: Path) -> Iterator[bytes]:
    for stacks, header in (("whole", "system"), ("split", "compact"), ("keyed", "classic")):
        for pointer_size in (4, 8):
            yield samples.etl_sample(2, stacks=stacks, header=header, pointer_size=pointer_size)
    yield samples.etl_sample(3, compressed=True)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        for name in ("trace.etl", "trace.kernel.etl"):
            archive.writestr(name, samples.etl_sample(1))
    yield zipped.getvalue()
    yield from files(CORPUS, "perfview/*.etl")


def heaptrack_seeds(scratch: Path) -> Iterator[bytes]:
    yield samples.HEAPTRACK
    yield re.sub(rb"(?m)^s \w+ ", b"s ", samples.HEAPTRACK.replace(b"10400 3", b"10100 2"))
    yield write_heap(scratch / "heap", random_blocks(1, 20)).read_bytes()
    for compressor in ("gzip", "xz", "zstd"):
        yield subprocess.check_output([compressor], input=samples.HEAPTRACK)
    yield from files(CORPUS, "heaptrack/*.raw")
    for packed in files(CORPUS, "heaptrack/*suppressions*.zst"):
        yield subprocess.check_output(["zstd", "-d"], input=packed)


def native_seeds(scratch: Path) -> Iterator[bytes]:
    for trace in (
        samples.native_sample(scratch, "--resident", "sh", "-c", "(true); exec /bin/true"),
        samples.native_sample(scratch, DEMO, "--seconds", 0.1),
        *files(ROOT / "tests" / "fixtures", "*.tidemark"),
    ):
        yield b"\n--\n".join(samples.native_chunks(trace))


def windows_pdb(scratch: Path, source: str, level: str) -> Path:
    compiled = symbols.compile_for_windows(symbols.SOURCES / source, scratch / "app.obj", level, "-g")
    return symbols.link_for_windows([compiled], scratch / "app.dll")


def pdb_seeds(scratch: Path) -> Iterator[bytes]:
    pdb = windows_pdb(scratch, "shapes.cpp", "-O2").read_bytes()
    yield pdb
    yield msf.write_streams(msf.read_streams(pdb))
    yield from files(CORPUS, "samply/*.pdb")
    yield from files(CORPUS, "perfview/pdb/Cs*.pdb")


def undecorate_seeds(scratch: Path) -> Iterator[bytes]:
    for pdb in (windows_pdb(scratch, "decorated.cpp", "-O0"), *CORPUS.glob("perfview/pdb/CppCon.pdb")):
        yield from (name.encode() for name, _, _ in symbols.pdb_publics(pdb))


def query_seeds(scratch: Path) -> Iterator[bytes]:
    yield b"size : >= 2 mb or Size:<1.5 not pid:4 AllocTime:>2ms Address:=0x10"
    yield b'[Impacting Type]:=Impacting [Process]:<>"Idle (0)" [Series Name]:="a ""b"""'
    yield 'NOT(Module:~<a OR Module:~>b)AND Function:*"x.*" Stack:~!main Type:=“AIFO”'.encode()
    yield b'<Tag Name=""><Tag Name="A" Priority="1"><Entrypoint Module="a*" Method="*"/></Tag></Tag>'
    yield from files(ROOT / "resources" / "presets", "*.wpaProfile")
    yield from files(CORPUS, "*/*/VirtualAlloc.*")


def suppressions_seeds(scratch: Path) -> Iterator[bytes]:
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "latin-1"):
        yield "# déjà vu\r\n Leak: ^ma*n$\nleak:aab$\rleak:/bin/\nrace:other\n".encode(encoding)
    yield from files(CORPUS, "heaptrack/suppressions.txt")


TARGETS = {
    "xpress": Target("xpress", 4096, xpress_seeds),
    "etl": Target("trace", 16384, etl_seeds),
    "pdb": Target("pdb", 400000, pdb_seeds),
    "undecorate": Target("undecorate", 4096, undecorate_seeds),
    "heaptrack": Target("trace", 8192, heaptrack_seeds),
    "query": Target("query", 16384, query_seeds),
    "suppressions": Target("suppressions", 4096, suppressions_seeds),
    "native": Target("native", 65536, native_seeds),
}
