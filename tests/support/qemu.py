"""Runs a shell script as root in Debian's kernel under QEMU, where tracing disturbs nobody.

The kernel's package is unpacked into the build folder and never installed. The machine's network
card is plugged into nothing. It starts from an initramfs that holds busybox, Tidemark and the
programs asked for, and hands back the folder /out as a tar file on a virtual disk.
"""

import fcntl
import lzma
import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from support.paths import BUILD, CLI, ROOT

KERNEL_PACKAGE = os.environ.get("TIDEMARK_KERNEL", "linux-image-amd64")
PRELOAD = BUILD / "core" / "record" / "libtidemark-preload.so"
DISK_MODULES = ["virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci", "virtio_blk"]

INIT = f"""#!/busybox/sh
export PATH=/usr/bin:{CLI.parent}:/busybox
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
cd /out
sh -x /script >log 2>&1 && touch succeeded
for module in {" ".join(DISK_MODULES)}; do insmod /modules/$module.ko; done
tar -cf /dev/vda . && sync
poweroff -f
"""


class Unavailable(Exception):
    """This machine lacks what it takes; the message says what."""


def output_of(*command: object, folder: Path | None = None) -> str:
    return subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True, check=True).stdout


def libraries(program: Path) -> list[Path]:
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    return [Path(path) for path in re.findall(r"(/\S+) \(0x", listing)]


def find_program(name: str) -> Path:
    if not (path := shutil.which(name)):
        raise Unavailable(f"{name} is not installed")
    return Path(path)


def compile_workload(folder: Path) -> Path:
    """Static, so that the recorder's library adds no kernel allocations to its own."""
    program = folder / "workload"
    output_of("gcc", "-O2", "-static", "-D_GNU_SOURCE", ROOT / "tests/e2e/kernel/workload.c", "-o", program)
    return program


def debian_kernel() -> Path:
    """The folder that the kernel which the meta-package depends on is unpacked in."""
    folder = BUILD / KERNEL_PACKAGE
    with open(BUILD / f"{KERNEL_PACKAGE}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
                try:
                    depends = output_of("apt-cache", "depends", KERNEL_PACKAGE)
                    output_of("apt-get", "download", re.findall(r"Depends: (\S+)", depends)[0], folder=Path(scratch))
                    output_of("dpkg-deb", "-x", *Path(scratch).glob("*.deb"), Path(scratch, "tree"))
                except (OSError, IndexError, subprocess.CalledProcessError) as error:
                    raise Unavailable(f"cannot download Debian's {KERNEL_PACKAGE}: {error}") from error
                Path(scratch, "tree").rename(folder)
    return folder


def copy_into(root: Path, source: Path, place: Path) -> None:
    target = root / place.relative_to("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def build_initramfs(root: Path, script: str, modules: Iterable[str], programs: Iterable[Path]) -> Path:
    busybox = find_program("busybox")
    for name in ["proc", "sys", "dev", "out", "tmp", "etc", "busybox", "modules"]:
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    (root / "etc/passwd").write_text("root:x:0:0::/:/busybox/sh\nuser:x:1000:1000::/tmp:/busybox/sh\n")
    for applet in output_of(busybox, "--list").split():
        if applet != "busybox":
            (root / "busybox" / applet).symlink_to("busybox")

    places = {busybox: Path("/busybox/busybox"), CLI: CLI, PRELOAD: PRELOAD}
    places |= {program: Path("/usr/bin", program.name) for program in programs}
    # The guest has no ld.so.conf, so it would not find libraries that came with the compiler.
    places |= {
        library: library if library.name.startswith("ld-") else Path("/usr/lib", library.name)
        for program in places
        for library in libraries(program)
    }
    for name in [*DISK_MODULES, *modules]:
        for module in debian_kernel().rglob(f"{name}.ko*"):
            code = module.read_bytes()
            (root / "modules" / f"{name}.ko").write_bytes(lzma.decompress(code) if module.suffix == ".xz" else code)
    for source, place in places.items():
        copy_into(root, source, place)
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)

    archive = root.with_suffix(".cpio")
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    with archive.open("wb") as out:
        cpio = [str(busybox), "cpio", "-o", "-H", "newc", "-R", "0:0"]
        subprocess.run(cpio, cwd=root, input=names.encode(), stdout=out, stderr=subprocess.DEVNULL, check=True)
    return archive


def run_in_qemu(
    script: str,
    results: Path,
    kernel_arguments: str = "",
    modules: Iterable[str] = (),
    programs: Sequence[Path] = (),
    seconds: int = 1800,
) -> None:
    """Modules are at /modules/NAME.ko. The script runs in /out, which ends up in `results`."""
    if platform.machine() != "x86_64":
        raise Unavailable("the virtual machine runs this machine's programs, and is x86-64")
    qemu = find_program("qemu-system-x86_64")
    kernel = next(debian_kernel().glob("boot/vmlinuz-*"))
    with tempfile.TemporaryDirectory() as scratch:
        disk = Path(scratch, "disk")
        disk.touch()
        os.truncate(disk, 2 << 30)
        command: list[object] = [qemu, "-accel", "tcg", "-cpu", "max", "-smp", 2, "-m", 2048]
        command += ["-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot", "-nic", "none"]
        command += ["-device", "e1000,romfile="]
        command += ["-kernel", kernel, "-initrd", build_initramfs(Path(scratch, "root"), script, modules, programs)]
        command += ["-append", f"console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests {kernel_arguments}"]
        command += ["-drive", f"file={disk},format=raw,if=virtio"]
        run = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
        with tarfile.open(disk) as archive:
            archive.extractall(results)
        if (results / "log").exists() and not (results / "succeeded").exists():
            raise RuntimeError(f"the script failed:\n{(results / 'log').read_text('latin-1')[-3000:]}")
        if not (results / "log").exists():
            raise RuntimeError(f"the virtual machine gave no results:\n{(run.stdout + run.stderr).decode('latin-1')}")
