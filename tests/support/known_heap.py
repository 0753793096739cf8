"""A heaptrack file with chosen frames, whose every sum a test can work out for itself."""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

Stack = tuple[str, ...]


@dataclass(frozen=True)
class Block:
    stack: Stack  # each frame module!function, from the root
    size: int
    born: int  # in milliseconds
    died: int | None = None


def write_heap(path: Path, blocks: list[Block]) -> Path:
    lines = ["v 10400 3", "X app", "I 1000 1000"]
    ids: dict[str, dict[str, int]] = {"s": {}, "i": {}, "t": {}}

    def define(letter: str, fields: str) -> str:
        if fields not in ids[letter]:
            ids[letter][fields] = len(ids[letter]) + 1
            address = f"{0x1000 + len(ids[letter]):x} " if letter == "i" else ""
            lines.append(f"{letter} {address}{fields}")
        return f"{ids[letter][fields]:x}"

    events = []
    for kind, block in enumerate(blocks):
        node = "0"
        for frame in block.stack:
            names = (define("s", f"{len(name.encode()):x} {name}") for name in frame.split("!", 1))
            node = define("t", f"{define('i', ' '.join(names))} {node}")
        lines.append(f"a {block.size:x} {node}")
        events.append((block.born, f"+ {kind:x}"))
        if block.died is not None:
            events.append((block.died, f"- {kind:x}"))
    for time, event in sorted(events):
        lines += [f"c {time:x}", event]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def random_blocks(seed: int, count: int, depth: int = 6, width: int = 4) -> list[Block]:
    rng = random.Random(seed)
    blocks = []
    for _ in range(count):
        calls = [f"lib{n % 2}.so!f{n}" for n in rng.choices(range(width), k=rng.randint(1, depth))]
        born = rng.randrange(1000)
        died = rng.choice([None, born + rng.randint(1, 400)])
        blocks.append(Block(("app!main", *calls), rng.randint(1, 5000), born, died))
    return blocks


def size_by_stack(blocks: list[Block]) -> Counter[Stack]:
    sizes: Counter[Stack] = Counter()
    for block in blocks:
        sizes[block.stack] += block.size
    return sizes
