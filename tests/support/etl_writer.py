"""Writes small Windows .etl traces with known contents.

    etl = EtlWriter()
    etl.process(100, "app.exe")
    etl.image(100, 0x400000, 0x10000, r"C:\\app\\app.exe", pdb=Pdb(guid, 1, "app.pdb"))
    etl.heap_alloc(1.5, 100, 0x9000, 64, stack=[0x401020, 0x401500])
    etl.heap_free(2.5, 100, 0x9000)
    etl.write(tmp_path / "app.etl")

Times are seconds from the trace's start, and calls may come in any order. A stack is its return addresses, innermost
first. Unless told otherwise, a process's events come from thread `pid + 1` on processor 0.
"""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from struct import pack
from typing import Literal

PAGE = 4096
COMMIT, RESERVE, DECOMMIT, RELEASE = 0x1000, 0x2000, 0x4000, 0x8000
NON_PAGED, PAGED, SESSION, NO_EXECUTE = 0, 1, 0x20, 0x200
STANDBY, MODIFIED, ACTIVE = 2, 3, 6
HEAP = 0x2A0000
KERNEL = 0xFFFFF80000000000  # where 64-bit drivers may lie; their images have pid 0

BUFFER_HEADER = 72
FIRST_TICK = 5_000_000_000
START_FILETIME = 133_000_000_000_000_000
IMAGE_ID = "b3e675d7-2554-4f18-830b-2762732560de"
SYSTEM_CONFIG = "9b79ee91-b5fd-41c0-a243-4248e266e9d0"
GROUP_GUIDS = {
    0x02: "3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c",
    0x0E: "0268a8b6-74fd-4302-9dd0-6e8f1795c0cf",
    0x10: "222962ab-6180-4b88-a825-346b75f2a24a",
}

Header = Literal["system", "compact", "perfinfo", "classic"]
StackForm = Literal["whole", "split", "keyed"]


@dataclass(frozen=True)
class Pdb:
    guid: str
    age: int
    path: str


def wide(text: str) -> bytes:
    return (text + "\0").encode("utf-16le", "surrogatepass")


def match_length(data: bytes, earlier: int, at: int) -> int:
    length = 0
    for step in (64, 8, 1):
        while at + length + step <= len(data) and data.startswith(
            data[at + length:at + length + step], earlier + length
        ):
            length += step
    return length


def xpress(data: bytes) -> bytes:
    """Compresses as plain LZ77 of MS-XCA."""
    out, flags_at, flags, n_flags, nibble_at = bytearray(4), 0, 0, 0, 0
    latest: dict[bytes, int] = {}
    at = 0
    while at < len(data):
        earlier = latest.get(data[at:at + 3], -0x10000)
        latest[data[at:at + 3]] = at
        length = match_length(data, earlier, at) if at - earlier <= 8192 else 0
        flags, n_flags = flags << 1 | (length >= 3), n_flags + 1
        if length < 3:
            out.append(data[at])
            length = 1
        else:
            out += pack("<H", (at - earlier - 1) << 3 | min(length - 3, 7))
        if length >= 10 and nibble_at:
            out[nibble_at] |= min(length - 10, 15) << 4
            nibble_at = 0
        elif length >= 10:
            nibble_at = len(out)
            out.append(min(length - 10, 15))
        if length >= 25:
            out.append(min(length - 25, 255))
        if length >= 280:
            out += pack("<H", length - 3) if length - 3 < 0x10000 else pack("<HI", 0, length - 3)
        at += length
        if n_flags == 32:
            out[flags_at:flags_at + 4] = pack("<I", flags)
            flags_at, flags, n_flags = len(out), 0, 0
            out += bytes(4)
    out[flags_at:flags_at + 4] = pack("<I", ((flags + 1) << (32 - n_flags)) - 1)
    return bytes(out)


def buffer_header(size: int, used: int, cpu: int, compressed: bool) -> bytes:
    return pack("<III28xHH4xIHH16x", size, used, used, cpu, 1, used, 0x60 if compressed else 0x20, 0)


class EtlWriter:
    def __init__(
        self,
        pointer_size: int = 8,
        compressed: bool = False,
        stacks: StackForm = "whole",
        header: Header = "system",
        frequency: int = 10_000_000,
        buffer_size: int = 8192,
    ) -> None:
        """`header` is that of VirtualAlloc, heap and pool events. `stacks` says how their stacks are logged."""
        self.pointer_size, self.compressed, self.stack_form, self.header = pointer_size, compressed, stacks, header
        self.frequency, self.buffer_size = frequency, buffer_size
        self.start = 0.0  # of this file, where several make one recording
        self.end = 0.0  # the least that the header will give as the end
        self.events_lost = 0
        self.records: list[tuple[int, int, bytes]] = []  # ticks, processor, bytes
        self.keys: dict[tuple[int, ...], int] = {}

    def ticks(self, time: float) -> int:
        return FIRST_TICK + round(time * self.frequency)

    def fields(self, layout: str, *values: object) -> bytes:
        """As struct.pack, with P for a pointer of the trace."""
        return pack("<" + layout.replace("P", "Q" if self.pointer_size == 8 else "I"), *values)

    def encode(self, time: float, hook: int, payload: bytes, pid: int, tid: int, version: int, header: Header) -> bytes:
        is_64, ticks = self.pointer_size == 8, self.ticks(time)
        if header == "perfinfo":
            return pack("<HBBHHq", version, 16 + is_64, 0xC0, 16 + len(payload), hook, ticks) + payload
        kind, times = (1, bytes(8)) if header == "system" else (3, b"")
        size = 24 + len(times) + len(payload)
        return pack("<HBBHHIIq", version, kind + is_64, 0xC0, size, hook, tid, pid, ticks) + times + payload

    def add(self, time: float, record: bytes, cpu: int = 0) -> None:
        self.records.append((self.ticks(time), cpu, record + bytes(-len(record) % 8)))

    def kernel_event(
        self, time: float, hook: int, payload: bytes, pid: int = 0, tid: int = 0, version: int = 2,
        header: Header = "system", cpu: int = 0,
    ) -> None:
        """Any event of the kernel; `hook` is its group << 8 | opcode."""
        if header == "classic":
            self.classic_event(time, GROUP_GUIDS[hook >> 8], hook & 0xFF, payload, pid, tid, cpu)
        else:
            self.add(time, self.encode(time, hook, payload, pid, tid, version, header), cpu)

    def classic_event(
        self, time: float, guid: str, opcode: int, payload: bytes, pid: int = 0, tid: int = 0, cpu: int = 0
    ) -> None:
        kind = 20 if self.pointer_size == 8 else 10
        head = pack("<HBBBBHIIq", 48 + len(payload), kind, 0xC0, opcode, 0, 2, tid, pid, self.ticks(time))
        self.add(time, head + uuid.UUID(guid).bytes_le + bytes(8) + payload, cpu)

    def provider_event(self, time: float, guid: str, name: str = "", payload: bytes = b"") -> None:
        """An event of a manifest provider or, with a name, of a TraceLogging one."""
        traits = pack("<H", len(name) + 3) + name.encode() + bytes(1 + -(len(name) + 3) % 8)
        body = (pack("<HHHH", 8 + len(traits), 12, 0, len(name) + 3) + traits if name else b"") + payload
        kind = 19 if self.pointer_size == 8 else 18
        head = pack("<HBBHHIIq", 80 + len(body), kind, 0xC0, bool(name), 0, 0, 0, self.ticks(time))
        self.add(time, head + uuid.UUID(guid).bytes_le + bytes(40) + body)

    def process_key(self, pid: int) -> int:
        return (0xFFFFA00000000000 if self.pointer_size == 8 else 0x85000000) + pid * 0x400

    def process(
        self, pid: int, name: str, start: float | None = None, end: float | None = None, parent: int = 4,
        command_line: str = "", rundown: float = 0,
    ) -> None:
        """Without `start`, a process older than the trace, which a rundown at `rundown` lists."""
        sid = self.fields("PP", 0x1000, 0) + pack("<BB6sI", 1, 1, b"\0\0\0\0\0\5", 18)
        payload = self.fields("PIIIIPI", self.process_key(pid), pid, parent, 1, 0, 0x1000000 + pid * PAGE, 0)
        payload += sid + name.encode() + b"\0" + wide(command_line or name) + wide("") + wide("")
        hook = 0x0301 if start is not None else 0x0304 if rundown else 0x0303
        self.kernel_event(rundown if start is None else start, hook, payload, version=4)
        if end is not None:
            self.kernel_event(end, 0x0302, payload, version=4)

    def thread(
        self, pid: int, tid: int, start: float | None = None, end: float | None = None, rundown: float = 0,
        user_stack: tuple[int, int] = (0, 0),
    ) -> None:
        payload = self.fields("IIPPPPPPP", pid, tid, 0, 0, user_stack[1], user_stack[0], 0, 0, 0)
        hook = 0x0501 if start is not None else 0x0504 if rundown else 0x0503
        self.kernel_event(rundown if start is None else start, hook, payload, version=3)
        if end is not None:
            self.kernel_event(end, 0x0502, payload, version=3)

    def image(
        self, pid: int, base: int, size: int, path: str, pdb: Pdb | None = None, load: float | None = None,
        unload: float | None = None, rundown: float = 0,
    ) -> None:
        payload = self.fields("PPIIIIP16x", base, size, pid, 0, 0, 0, base) + wide(path)
        time = rundown if load is None else load
        if pdb:
            identity = self.fields("PI16sI", base, pid, uuid.UUID(pdb.guid).bytes_le, pdb.age)
            self.classic_event(time, IMAGE_ID, 0x24, identity + pdb.path.encode() + b"\0")
        self.kernel_event(time, 0x030A if load is not None else 0x1404 if rundown else 0x1403, payload)
        if unload is not None:
            self.kernel_event(unload, 0x1402, payload)

    def volume(self, nt_prefix: str, dos_prefix: str) -> None:
        self.classic_event(0, SYSTEM_CONFIG, 0x23, wide(nt_prefix) + wide(dos_prefix))

    def file(self, key: int, path: str, time: float = 0, hook: int = 0x0424) -> None:
        """A rundown, unless `hook` says 0x0420 for a creation or 0x0423 for a deletion."""
        self.kernel_event(time, hook, self.fields("P", key) + wide(path), header="perfinfo")

    def mark(self, time: float, text: str) -> None:
        self.kernel_event(time, 0x0F22, text.encode() + b"\0", header="perfinfo")

    def stack_piece(
        self, time: float, event_time: float, pid: int, tid: int, addresses: Sequence[int], cpu: int = 0
    ) -> None:
        payload = self.fields(f"qII{len(addresses)}P", self.ticks(event_time), pid, tid, *addresses)
        self.kernel_event(time, 0x1820, payload, header="perfinfo", cpu=cpu)

    def stack_reference(
        self, time: float, event_time: float, pid: int, tid: int, key: int, kernel: bool = False, cpu: int = 0
    ) -> None:
        payload = self.fields("qIIP", self.ticks(event_time), pid, tid, key)
        self.kernel_event(time, 0x1825 if kernel else 0x1826, payload, header="perfinfo", cpu=cpu)

    def stack_definition(self, time: float, key: int, addresses: Sequence[int]) -> None:
        self.kernel_event(time, 0x1823, self.fields(f"P{len(addresses)}P", key, *addresses), header="perfinfo")

    def memory_event(
        self, time: float, hook: int, payload: bytes, pid: int, stack: Sequence[int], tid: int | None, cpu: int
    ) -> None:
        tid = pid + 1 if tid is None else tid
        self.kernel_event(time, hook, payload, pid, tid, header=self.header, cpu=cpu)
        kernel = tuple(address for address in stack if address >> (self.pointer_size * 8 - 1))
        halves = [tuple(stack)] if self.stack_form == "whole" else [kernel, tuple(stack[len(kernel):])]
        for half in filter(None, halves):
            if self.stack_form == "keyed":
                key = self.keys.setdefault(half, 0x70000000 + 64 * len(self.keys))
                self.stack_reference(time, time, pid, tid, key, half == kernel, cpu)
            else:
                self.stack_piece(time, time, pid, tid, half, cpu)

    def virtual_alloc(
        self, time: float, pid: int, base: int, size: int, stack: Sequence[int] = (), flags: int = COMMIT | RESERVE,
        caller: int | None = None, tid: int | None = None, cpu: int = 0,
    ) -> None:
        payload = self.fields("PPII", base, size, pid, flags)
        self.memory_event(time, 0x0262, payload, pid if caller is None else caller, stack, tid, cpu)

    def virtual_free(self, time: float, pid: int, base: int, size: int, flags: int = RELEASE, cpu: int = 0) -> None:
        self.memory_event(time, 0x0263, self.fields("PPII", base, size, pid, flags), pid, (), None, cpu)

    def virtual_rundown(self, time: float, pid: int, base: int, size: int, committed: int) -> None:
        self.kernel_event(time, 0x0280, self.fields("PPIIP", base, size, pid, RESERVE, committed))

    def heap_alloc(
        self, time: float, pid: int, address: int, size: int, stack: Sequence[int] = (), handle: int = HEAP,
        tid: int | None = None, cpu: int = 0,
    ) -> None:
        self.memory_event(time, 0x1021, self.fields("PPPI", handle, size, address, 2), pid, stack, tid, cpu)

    def heap_free(self, time: float, pid: int, address: int, handle: int = HEAP, cpu: int = 0) -> None:
        self.memory_event(time, 0x1024, self.fields("PPI", handle, address, 2), pid, (), None, cpu)

    def heap_realloc(
        self, time: float, pid: int, old: int, new: int, size: int, stack: Sequence[int] = (), handle: int = HEAP
    ) -> None:
        """Like Windows, this logs an alloc and a free too if the block moves."""
        if old != new:
            self.heap_alloc(time, pid, new, size, stack, handle)
            self.heap_free(time, pid, old, handle)
        self.memory_event(time, 0x1022, self.fields("PPPPPI", handle, new, old, size, 0, 3), pid, stack, None, 0)

    def heap_destroy(self, time: float, pid: int, handle: int = HEAP) -> None:
        self.memory_event(time, 0x1023, self.fields("P", handle), pid, (), None, 0)

    def heap_ranges(self, time: float, pid: int, ranges: Sequence[tuple[int, int]], handle: int = HEAP) -> None:
        pairs = b"".join(self.fields("PP", address, size) for address, size in ranges)
        self.kernel_event(time, 0x0264, self.fields("PIIII", handle, 0, pid, len(ranges), 0) + pairs, version=3)

    def pool_alloc(
        self, time: float, address: int, size: int, tag: str, kind: int = NON_PAGED, stack: Sequence[int] = (),
        pid: int = 4, session: int | None = None, tid: int | None = None, cpu: int = 0,
    ) -> None:
        payload = self.fields("I4sPP", kind, tag.ljust(4).encode("latin-1"), size, address)
        if session is not None:
            payload += pack("<I", session)
        self.memory_event(time, 0x0E20 if session is None else 0x0E21, payload, pid, stack, tid, cpu)

    def pool_free(self, time: float, address: int, pid: int = 4, session: int | None = None, cpu: int = 0) -> None:
        payload = self.fields("I4sPP", 0, b"", 0, address) + (b"" if session is None else pack("<I", session))
        self.memory_event(time, 0x0E22 if session is None else 0x0E23, payload, pid, (), None, cpu)

    def hard_fault(self, time: float, tid: int, file_key: int, size: int, io_time: float, address: int = 0) -> None:
        payload = self.fields("qQPPII", self.ticks(time - io_time), 0, address, file_key, tid, size)
        self.kernel_event(time, 0x0220, payload, header="perfinfo")

    def page(self, time: float, frame: int, use: int, owner: int, page_list: int = ACTIVE, key: int = 0) -> None:
        """A page of a resident set snapshot; `use` is an MMPFNUSE value."""
        bits = use | page_list << 4 | (key & (1 << 48) - 1) << 9 | 5 << 57
        self.kernel_event(time, 0x0223, self.fields("QPP", bits, frame, owner), header="perfinfo")

    def private_page(self, time: float, frame: int, pid: int, address: int, page_list: int = ACTIVE) -> None:
        self.page(time, frame, 0, address, page_list, self.process_key(pid))

    def file_page(self, time: float, frame: int, file_key: int, image: bool = False, page_list: int = ACTIVE) -> None:
        self.page(time, frame, 1, file_key | image, page_list)

    def buffer(self, body: bytes, cpu: int, compressed: bool) -> bytes:
        stored = xpress(body) if compressed else body.ljust(self.buffer_size - BUFFER_HEADER, b"\xff")
        return buffer_header(BUFFER_HEADER + len(stored), BUFFER_HEADER + len(body), cpu, compressed) + stored

    def bodies(self) -> list[tuple[int, bytes]]:
        """Each buffer's processor and records, in the order in which the buffers fill."""
        full: list[tuple[int, bytes]] = []
        filling: dict[int, bytearray] = defaultdict(bytearray)
        for _, cpu, record in sorted(self.records, key=lambda entry: entry[0]):
            if BUFFER_HEADER + len(filling[cpu]) + len(record) > self.buffer_size:
                full.append((cpu, bytes(filling.pop(cpu))))
            filling[cpu] += record
        return full + [(cpu, bytes(body)) for cpu, body in filling.items()]

    def last_time(self) -> float:
        return (max((ticks for ticks, _, _ in self.records), default=FIRST_TICK) - FIRST_TICK) / self.frequency

    def first_buffer(self, n_buffers: int) -> bytes:
        start, end = (START_FILETIME + round(t * 1e7) for t in (self.start, max(self.end, self.last_time())))
        mode = 0x04000001 if self.compressed else 1
        payload = pack("<IBB2xIIq8xII", self.buffer_size, 10, 0, 22621, 4, end, mode, n_buffers)
        payload += self.fields("4xIII2P176x", self.pointer_size, self.events_lost, 3000, 0, 0)
        payload += pack("<qqqII", START_FILETIME - 10**10, self.frequency, start, 1, 0) + wide("Tests") + wide("")
        record = self.encode(self.start, 0, payload, 0, 0, 2, "system")
        return self.buffer(record + bytes(-len(record) % 8), 0, False)

    def define_keys(self) -> None:
        after_all = self.last_time() + 1 / self.frequency
        for addresses, key in self.keys.items():
            self.stack_definition(after_all, key, addresses)
        self.keys.clear()

    def to_bytes(self) -> bytes:
        self.define_keys()
        buffers = [self.buffer(body, cpu, self.compressed) for cpu, body in self.bodies()]
        return self.first_buffer(1 + len(buffers)) + b"".join(buffers)

    def write(self, path: Path) -> Path:
        path.write_bytes(self.to_bytes())
        return path
