"""Builds programs with debug information, and names their addresses with Tidemark and with LLVM."""

import json
import random
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from support.paths import BUILD, ROOT

NAME_ADDRESSES = BUILD / "tests" / "unit" / "symbols" / "name-addresses"
SOURCES = ROOT / "tests" / "e2e" / "symbols"


class Frame(NamedTuple):
    function: str
    file: str
    line: int


@dataclass
class Named:
    function_offset: int
    allocated_type: str
    frames: list[Frame]  # innermost first


def tool(*command: object, text: str | None = None, folder: Path | None = None) -> str:
    done = subprocess.run(list(map(str, command)), input=text, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def lines_of(addresses: Sequence[int]) -> str:
    return "".join(f"{address}\n" for address in addresses)


def name_addresses(
    kind: str,
    module: object,
    identity: str,
    addresses: Sequence[int],
    symbols: object = "",
    environment: Mapping[str, str] | None = None,
) -> tuple[list[Named], str]:
    """What calls that end at these addresses are named, and the module's status."""
    done = subprocess.run(
        [NAME_ADDRESSES, kind, str(module), identity, str(symbols)],
        input=lines_of([address + 1 for address in addresses]),
        capture_output=True,
        encoding="utf-8",
        env=environment,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    named = []
    for line in done.stdout.splitlines():
        offset, allocated_type, *rest = line.split("\t")
        frames = [Frame(rest[i], rest[i + 1], int(rest[i + 2])) for i in range(0, len(rest), 3)]
        named.append(Named(int(offset), allocated_type, frames))
    assert len(named) == len(addresses)
    return named, done.stderr


def llvm_frames(binary: Path, addresses: Sequence[int], *options: str) -> list[list[Frame]]:
    output = tool("llvm-symbolizer", "--output-style=JSON", "-e", binary, *options, text=lines_of(addresses))
    return [
        [Frame(frame["FunctionName"], frame["FileName"], frame["Line"]) for frame in json.loads(line)["Symbol"]]
        for line in output.splitlines()
    ]


def build_id(binary: Path) -> str:
    return tool("readelf", "-n", binary).split("Build ID: ")[1].split()[0]


def elf_functions(binary: Path) -> dict[str, range]:
    rows = (line.split() for line in tool("nm", "-S", "--defined-only", binary).splitlines())
    return {
        row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
        for row in rows
        if len(row) == 4 and row[2] in "tTW"
    }


def pdb_identity(pdb: Path) -> str:
    text = tool("llvm-pdbutil", "pdb2yaml", "-pdb-stream", "-dbi-stream", pdb)
    guid = re.findall(r"Guid: +'\{(.*)\}'", text)[0].replace("-", "")
    return f"{guid}{int(re.findall(r'Age: +([0-9]+)', text)[-1]):X}"


def pdb_sections(pdb: Path) -> list[int]:
    text = tool("llvm-pdbutil", "dump", "-section-headers", pdb)
    return [int(address, 16) for address in re.findall(r"(\w+) virtual address", text)]


def pdb_procedures(pdb: Path) -> list[tuple[str, range]]:
    sections = pdb_sections(pdb)
    pattern = r"S_[GL]PROC32 \[size = \d+\] `(.*)`\n.*addr = (\d+):(\d+), code size = (\d+)"
    return [
        (name, range(start := sections[int(section) - 1] + int(offset), start + int(size)))
        for name, section, offset, size in re.findall(pattern, tool("llvm-pdbutil", "dump", "-symbols", pdb))
    ]


def pdb_publics(pdb: Path) -> list[tuple[str, int, int]]:
    """Name, section and offset of each public function."""
    pattern = r"S_PUB32 \[size = \d+\] `(.*)`\n +flags = .*function.*, addr = (\d+):(\d+)"
    found = re.findall(pattern, tool("llvm-pdbutil", "dump", "-publics", pdb))
    return [(name, int(section), int(offset)) for name, section, offset in found]


def compile_for_windows(source: Path, output: Path, *flags: str, machine: str = "x86_64") -> Path:
    target = f"--target={machine}-pc-windows-msvc"
    tool("clang++", target, "-std=c++17", "-gcodeview", "-fno-exceptions", *flags, "-c", source, "-o", output)
    return output


def link_for_windows(objects: Sequence[Path], image: Path) -> Path:
    """Links without a C library, so the image cannot run. Returns its PDB."""
    options = ["/dll", "/noentry", "/nodefaultlib", "/debug", "/force:unresolved", "/opt:noref,noicf"]
    tool("lld-link", *options, f"/out:{image}", *objects)
    return image.with_suffix(".pdb")


def generated_source(seed: int, n_classes: int) -> str:
    """C++ with templates and calls inlined several levels deep, and no headers."""
    chance = random.Random(seed)
    lines = ["void *take(unsigned size);", f"namespace unit{seed} {{"]
    for i in range(n_classes):
        callee = f"Part{chance.randrange(i)}<T>::inner(n + {i})" if i % 5 else f"take(n * {i + 1})"
        lines += [
            f"template <class T> struct Part{i} {{",
            "    __attribute__((always_inline)) static void *inner(unsigned n) {",
            f"        if (n > {chance.randrange(1000)})",
            "            take(n + sizeof(T));",
            f"        return take(!{callee});",
            "    }",
            "};",
            f"void *outer{i}(unsigned n) {{",
            "    while (n-- > 7)",
            f"        Part{i}<{chance.choice(['int', 'char *', 'double'])}>::inner(n);",
            f"    return Part{chance.randrange(i + 1)}<long>::inner(n);",
            "}",
        ]
    return "\n".join([*lines, "}", ""])
