"""Under caps on memory and time, a cut or changed file gives what is readable with a notice, or a named error."""

import gzip
import lzma
import os
import random
import resource
import subprocess

import pytest

from fuzz.targets import CASES, TARGETS
from support import samples
from support.cli import run
from support.paths import BUILD, DEMO

MEMORY_CAP = 1 << 30
CPU_SECONDS_CAP = 10
N_TRIES = 40
# In plain text, a cut at the end of a line cannot be told from the end of the file.
TELL_EVERY_CUT = ["etl", "etl-compressed", "heaptrack-gzip", "heaptrack-xz", "heaptrack-zstd", "native"]
FORMATS = [*TELL_EVERY_CUT, "heaptrack"]


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
    if "TIDEMARK_SANITIZED" not in os.environ:  # sanitizers reserve terabytes
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return {
        "etl": samples.etl_sample(20),
        "etl-compressed": samples.etl_sample(20, compressed=True, stacks="keyed"),
        "heaptrack": samples.HEAPTRACK,
        "heaptrack-gzip": gzip.compress(samples.HEAPTRACK, mtime=0),
        "heaptrack-xz": lzma.compress(samples.HEAPTRACK),
        "heaptrack-zstd": subprocess.check_output(["zstd"], input=samples.HEAPTRACK),
        "native": samples.native_sample(tmp_path_factory.mktemp("native"), "--resident", DEMO, "--seconds", 0.2),
    }


@pytest.fixture
def read(tmp_path):
    def checked_report(data):
        trace = tmp_path / "damaged-trace"
        trace.write_bytes(data)
        result = run("report", trace, "--table", "heap", "--columns", "size,peak", status=None, preexec_fn=cap)
        assert result.returncode in (0, 1), f"exit {result.returncode} on {trace}: {result.stderr}"
        assert all(line.startswith("tidemark-cli: ") for line in result.stderr.splitlines()), result.stderr
        assert result.stdout if result.returncode == 0 else trace.name in result.stderr, result.stderr
        return result

    return checked_report


def changed(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 3, 30))):
        at = rng.randrange(len(data))
        data[at:at + 1] = rng.choice((b"\0", b"\x7f", b"\xff", rng.randbytes(1), rng.randbytes(1), b"f" * 15))
    return bytes(data)


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_is_never_silent(traces, read, name):
    data, whole = traces[name], read(traces[name])
    assert whole.returncode == 0
    # An .etl's last buffer ends in padding.
    for length in random.Random(1).sample(range(len(data.rstrip(b"\xff\0"))), N_TRIES):
        result = read(data[:length])
        if name in TELL_EVERY_CUT or not data[:length].endswith(b"\n"):
            assert result.stderr != whole.stderr, f"nothing is said of a cut at {length}"


@pytest.mark.parametrize("name", FORMATS)
def test_changed_bytes_never_crash(traces, read, name):
    rng = random.Random(2)
    for _ in range(N_TRIES):
        read(changed(traces[name], rng))


def test_changed_bytes_inside_native_chunks_never_crash(traces, read):
    trace, rng = traces["native"], random.Random(3)
    chunks = samples.native_chunks(trace)
    assert read(samples.native_from_chunks(trace, chunks)).stdout == read(trace).stdout
    for _ in range(3 * N_TRIES):
        victim = rng.choice(chunks)
        read(samples.native_from_chunks(trace, [changed(each, rng) if each is victim else each for each in chunks]))


def test_a_changed_native_trace_is_never_silently_wrong(traces, read):
    data, whole = traces["native"], read(traces["native"])
    for at in random.Random(4).sample(range(len(data)), 3 * N_TRIES):
        result = read(data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1:])
        assert result.stdout == whole.stdout or result.stderr != whole.stderr, f"byte {at}"


@pytest.mark.parametrize("name", TARGETS)
def test_fuzz_targets_take_their_seeds_and_the_cases_that_once_failed(tmp_path, name):
    inputs = sorted(CASES.glob(f"{name}/*"))
    for number, seed in enumerate(TARGETS[name].seeds(tmp_path)):
        inputs.append(tmp_path / f"seed-{number}")
        inputs[-1].write_bytes(seed)
    assert inputs
    subprocess.run([BUILD / "tests" / "fuzz" / f"fuzz-{TARGETS[name].program}", *inputs], check=True, timeout=300)


def test_a_small_file_cannot_stand_for_endless_frames(read):
    def with_inlines(count):
        calls = "".join(f"t 1 {caller:x}\n" for caller in range(100))
        return f"v 10400 3\nI 1 1\ns 3 app\ni 1000 1{' 1 1 1' * count}\n{calls}a 10 64\n+ 0\nc 1\n".encode()

    assert read(with_inlines(1000)).returncode == 0
    assert "more than 100000 frames" in read(with_inlines(200_000)).stderr
