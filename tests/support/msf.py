"""Takes a PDB apart into its streams and puts one together, for layouts that lld-link never writes."""

import random
from struct import pack, unpack_from

MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"


def read_streams(file: bytes) -> list[bytearray]:
    block_size, _, _, directory_size, _, map_block = unpack_from("<6I", file, len(MAGIC))

    def gather(numbers: bytes, size: int) -> bytearray:
        blocks = unpack_from(f"<{-(-size // block_size)}I", numbers)
        return bytearray(b"".join(file[block * block_size:][:block_size] for block in blocks)[:size])

    directory = bytes(gather(file[map_block * block_size:], directory_size))
    (n_streams,) = unpack_from("<I", directory)
    at = 4 + 4 * n_streams
    streams = []
    for size in unpack_from(f"<{n_streams}i", directory, 4):
        streams.append(gather(directory[at:], max(size, 0)))
        at += 4 * -(-max(size, 0) // block_size)
    return streams


def write_streams(streams: list[bytearray], block_size: int = 512) -> bytes:
    """Scatters the blocks, as years of incremental links do."""
    n_blocks = 16 + 2 * sum(len(stream) // block_size + 1 for stream in streams)
    free = random.Random(1).sample(range(3, n_blocks), n_blocks - 3)
    file = bytearray(n_blocks * block_size)

    def scatter(data: bytes) -> bytes:
        numbers = b""
        for at in range(0, len(data), block_size):
            block, piece = free.pop(), data[at:at + block_size]
            file[block * block_size:block * block_size + len(piece)] = piece
            numbers += pack("<I", block)
        return numbers

    directory = pack(f"<I{len(streams)}I", len(streams), *map(len, streams))
    directory += b"".join(scatter(bytes(stream)) for stream in streams)
    header = MAGIC + pack("<5I", block_size, 1, n_blocks, len(directory), 0) + scatter(scatter(directory))
    file[:len(header)] = header
    return bytes(file)
