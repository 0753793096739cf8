"""heaptrack, as a peer and as an oracle."""

import re
import shutil
import subprocess
from pathlib import Path

from support.paths import BUILD


def heaptrack_recorder() -> Path:
    """The heaptrack script, where it finds no heaptrack_gui beside it to start afterwards."""
    installed = Path(shutil.which("heaptrack") or "heaptrack").resolve()
    script = BUILD / "heaptrack-prefix" / "bin" / "heaptrack"
    if not script.exists():
        script.parent.mkdir(parents=True, exist_ok=True)
        (script.parents[1] / "lib").symlink_to(installed.parents[1] / "lib")
        shutil.copy(installed, script)
    return script


def heaptrack_summary(trace: Path) -> dict[str, str]:
    """The figures that end heaptrack_print's output, with its suppressions off."""
    options = ["--disable-builtin-suppressions", "--disable-embedded-suppressions", "-p0", "-a0", "-T0"]
    output = subprocess.run(["heaptrack_print", *options, trace], capture_output=True, text=True, check=True).stdout
    return dict(re.findall(r"^([a-zA-Z ()]+): (\S+)", output, re.MULTILINE))
