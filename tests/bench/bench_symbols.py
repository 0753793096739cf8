"""Naming one module's addresses, beside llvm-symbolizer on the same file."""

import random
from pathlib import Path

from bench import measure
from support import symbols

N_UNITS = 100
CLASSES_PER_UNIT = 150


def sources(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"unit{seed}.cpp" for seed in range(N_UNITS)]
    for seed, path in enumerate(paths):
        path.write_text(symbols.generated_source(seed, CLASSES_PER_UNIT))
    return paths


def windows_image(folder: Path) -> Path:
    image = folder / "large.dll"
    if not image.exists():
        objects = [symbols.compile_for_windows(each, each.with_suffix(".obj"), "-O1", "-g") for each in sources(folder)]
        symbols.link_for_windows(objects, image)
    return image


def from_file(addresses: Path, *command: object) -> list[object]:
    return ["sh", "-c", 'input=$1; shift; exec "$@" < "$input"', "sh", addresses, *command]


def compare(work: str, addresses: list[int], ours: list[object], theirs: list[object]) -> None:
    returns, calls = measure.DATA / "symbols/returns.txt", measure.DATA / "symbols/calls.txt"
    returns.write_text(symbols.lines_of([address + 1 for address in addresses]))
    calls.write_text(symbols.lines_of(addresses))
    our_cost = measure.median(from_file(returns, symbols.NAME_ADDRESSES, *ours))
    their_cost = measure.median(from_file(calls, "llvm-symbolizer", *theirs))
    measure.compare(work, our_cost.wall, "llvm-symbolizer", their_cost.wall, 2)


def main() -> None:
    image = windows_image(measure.DATA / "symbols")
    pdb = image.with_suffix(".pdb")
    procedures = [code for _, code in symbols.pdb_procedures(pdb)]
    chance = random.Random(1)
    for count in (100, 10_000, 100_000):
        compare(
            f"Naming {count:,} addresses from a PDB of {pdb.stat().st_size >> 20} MB",
            [chance.choice(chance.choice(procedures)) for _ in range(count)],
            ["pdb", pdb, symbols.pdb_identity(pdb), pdb.parent],
            ["--relative-address", "-e", image],
        )
