"""Opening 1 GB .etl traces with stacks, beside md5sum reading their uncompressed bytes."""

import random
import subprocess
from pathlib import Path

from bench import measure
from support.etl_writer import DECOMMIT, KERNEL, PAGE, EtlWriter, StackForm
from support.paths import BUILD, CLI

REPEAT = BUILD / "tests" / "unit" / "etl" / "repeat-etl"
MEGABYTES = 1024
N_EVENTS = 200_000
N_IMAGES = 40
IMAGE_SIZE = 0x100000
USER = 0x7FF800000000


def call_stacks(rng: random.Random, base: int, count: int, depth: int) -> list[list[int]]:
    """Each stack branches off an earlier one, as calls do."""
    sites = [base + rng.randrange(N_IMAGES * IMAGE_SIZE) for _ in range(count)]
    stacks = [rng.choices(sites, k=depth)]
    while len(stacks) < count:
        callers = rng.choice(stacks)[rng.randint(1, 8):]
        stacks.append(rng.choices(sites, k=max(1, depth + rng.randint(-4, 4) - len(callers))) + callers)
    return stacks


def busy_machine(stacks: StackForm) -> EtlWriter:
    """Nothing but heap, pool and VirtualAlloc events, from 16 threads on 8 processors."""
    rng, etl = random.Random(1), EtlWriter(stacks=stacks, buffer_size=1 << 16)
    user, kernel = call_stacks(rng, USER, 20_000, 30), call_stacks(rng, KERNEL, 2_000, 12)
    pids = [100, 200, 300, 400]
    for pid in [0, *pids]:
        etl.process(pid, f"app{pid}.exe")
        for i in range(N_IMAGES):
            etl.image(pid, (USER if pid else KERNEL) + i * IMAGE_SIZE, IMAGE_SIZE, f"C:\\module{i}.dll")

    live: list[tuple[float, int, int]] = []
    for i in range(N_EVENTS):
        time, cpu = 1 + i * 2e-5, rng.randrange(8)
        if len(live) > N_EVENTS - i or (len(live) > 20_000 and rng.random() < 0.5):
            kind, pid, address = live.pop(-1 - int(rng.random() ** 4 * len(live)))
            if kind < 0.75:
                etl.heap_free(time, pid, address, cpu=cpu)
            elif kind < 0.98:
                etl.pool_free(time, address, cpu=cpu)
            else:
                etl.virtual_free(time, pid, address, 4 * PAGE, DECOMMIT, cpu)
            continue
        kind, pid, address = rng.random(), rng.choice(pids), 0x10000000 + i * 4 * PAGE
        tid, size, stack = pid + rng.randint(1, 4), rng.randrange(8, 4000), user[int(rng.random() ** 3 * len(user))]
        choice = stack[0] % len(kernel)
        if kind < 0.75:
            etl.heap_alloc(time, pid, address, size, stack, tid=tid, cpu=cpu)
        elif kind < 0.98:
            etl.pool_alloc(time, address, size, f"T{choice % 300}", 0, kernel[choice] + stack, pid, tid=tid, cpu=cpu)
        else:
            etl.virtual_alloc(time, pid, address, 4 * PAGE, kernel[choice] + stack, tid=tid, cpu=cpu)
        live.append((kind, pid, address))
    return etl


def large_trace(stacks: StackForm, buffers: str) -> Path:
    measure.DATA.mkdir(parents=True, exist_ok=True)
    seed, trace = measure.DATA / f"seed-{stacks}.etl", measure.DATA / f"{stacks}-{buffers}.etl"
    if not seed.exists():
        busy_machine(stacks).write(seed)
    if not trace.exists():
        with trace.with_suffix(".partial").open("wb") as partial:
            subprocess.run([str(REPEAT), str(seed), str(MEGABYTES), buffers], stdout=partial, check=True)
        trace.with_suffix(".partial").rename(trace)
    return trace


def main() -> None:
    forms: list[StackForm] = ["split", "keyed"]
    for stacks in forms:
        md5sum = measure.median(["md5sum", large_trace(stacks, "plain")]).wall
        for buffers in ("plain", "compressed"):
            cost = measure.median([CLI, "info", large_trace(stacks, buffers)])
            work = f"Opening a 1 GB .etl, {buffers}, with {stacks} stacks ({cost.peak_bytes >> 20} MB at most)"
            measure.compare(work, cost.wall, "md5sum", md5sum, 0.25)
