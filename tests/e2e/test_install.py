"""An installation works wherever it is put, for an ordinary user, and brings its desktop files and manuals."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.cli import run
from support.paths import BUILD, DEMO, ROOT

APP_ID = "io.github.tidemark.Tidemark"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
COMMANDS = ["record", "info", "report", "findings", "diff", "export"]

pytestmark = pytest.mark.skipif("TIDEMARK_SANITIZED" in os.environ, reason="a sanitized build is not installed")


def output(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def options_in(text):
    return set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text))


@pytest.fixture(scope="module")
def prefix():
    """Not under pytest's own folder, which other users cannot enter."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "staged")
        yield next(folder.glob("staged/**/bin")).parent.rename(folder / "moved here")


def test_an_ordinary_user_records_and_reports(prefix):
    home = prefix.parent / "home"
    home.mkdir()
    home.chmod(0o777)
    shutil.copy(DEMO, home)
    user = {"cwd": home, "env": {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(home)}, **NOBODY}
    output("tidemark-cli", "record", "-o", "demo.tidemark", "--", "./memory-test-app", "--seconds", 0.2, **user)
    assert "memory-test-app!main" in output("tidemark-cli", "report", "demo.tidemark", "-t", "heap", **user)
    maps = output("tidemark-cli", "record", "--", "cat", "/proc/self/maps", **user)
    assert re.search(f"{re.escape(str(prefix))}/.*libtidemark-preload.so", maps) and str(BUILD) not in maps


def test_both_programs_give_the_version(prefix):
    version = re.search(r"version: '(.*)'", (ROOT / "meson.build").read_text())[1]
    for name in ("tidemark", "tidemark-cli"):
        assert output(prefix / "bin" / name, "--version", env={}) == f"{name} {version}\n"


def test_the_command_line_needs_no_gtk(prefix):
    libraries = output("ldd", prefix / "bin" / "tidemark-cli")
    assert "libglib" in libraries and not re.search("gtk|cairo|X11", libraries)


def test_desktop_files_are_valid(prefix):
    share = prefix / "share"
    assert output("desktop-file-validate", share / "applications" / f"{APP_ID}.desktop") == ""
    output("appstreamcli", "validate", "--no-net", share / "metainfo" / f"{APP_ID}.metainfo.xml")
    assert (share / "icons/hicolor/scalable/apps" / f"{APP_ID}.svg").is_file()


def test_traces_have_the_types_that_the_desktop_file_opens(prefix, tmp_path):
    output("update-mime-database", prefix / "share" / "mime")
    opened = re.search("MimeType=(.*);", (prefix / "share/applications" / f"{APP_ID}.desktop").read_text())[1]
    run("record", "-o", tmp_path / "renamed", "--", "true")
    for name in ("app.heaptrack.zst", "boot.etl"):
        (tmp_path / name).write_bytes(b"\x28\xb5\x2f\xfd")
    environment = {"XDG_DATA_DIRS": f"{prefix}/share:/usr/share"}
    described = output("gio", "info", "-a", "standard::content-type", *tmp_path.iterdir(), env=environment)
    assert sorted(re.findall(r"content-type: (.*)", described)) == sorted(opened.split(";"))


def test_man_pages_have_every_option(prefix):
    helps = {
        "tidemark": output(prefix / "bin" / "tidemark", "--help"),
        "tidemark-cli": "".join(run(command, "--help").stdout for command in COMMANDS),
    }
    for name, text in helps.items():
        page = subprocess.run(["man", "--warnings", "-l", prefix / f"share/man/man1/{name}.1"], capture_output=True)
        assert page.stderr == b""
        assert "--symbols" in options_in(text) <= set(re.findall(r"--[\w-]+", page.stdout.decode()))


def bash_offers(prefix, *words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                "_${1/-/_}" "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    return output("bash", "-c", script, "-", prefix / "share/bash-completion/completions" / words[0], *words).split()


def test_bash_completes_commands_options_and_values(prefix):
    assert bash_offers(prefix, "tidemark-cli", "") == COMMANDS
    for command in COMMANDS:
        assert options_in(run(command, "--help").stdout) <= set(bash_offers(prefix, "tidemark-cli", command, "--"))
    assert bash_offers(prefix, "tidemark-cli", "report", "--table", "h") == ["heap", "hard-faults"]
    assert bash_offers(prefix, "tidemark-cli", "report", "--format", "=", "t") == ["text"]
    assert bash_offers(prefix, "tidemark-cli", "report", "-g", "process,thr") == ["process,thread"]
    assert "mkdir" in bash_offers(prefix, "tidemark-cli", "record", "--", "mkdi")
    assert bash_offers(prefix, "tidemark", "--sym") == ["--symbols"]


@pytest.mark.parametrize("typed, completed", [
    ("tidemark-cli rep", "tidemark-cli report"),
    ("tidemark-cli report --table hea", "tidemark-cli report --table heap"),
    ("tidemark-cli report --group-by=process,thr", "tidemark-cli report --group-by=process,thread"),
    ("tidemark-cli record --whole", "tidemark-cli record --whole-system"),
    ("tidemark-cli record -q -- mkfif", "tidemark-cli record -q -- mkfifo"),
    ("tidemark --sym", "tidemark --symbols"),
])
def test_zsh_completes(prefix, tmp_path, typed, completed):
    script = """zmodload zsh/zpty; zpty shell zsh -f
                zpty -w shell 'fpath+=($FOLDER); autoload compinit; compinit -uD; bindkey -e; echo rea""dy'
                zpty -r shell line '*ready*'
                zpty -w shell "$1"$'\\t\\C-aecho >typed \\C-e; exit'; zpty -r shell >/dev/null"""
    folder = next(prefix.glob("share/zsh/*"))
    output("zsh", "-fc", script, "-", typed, cwd=tmp_path, env={**os.environ, "FOLDER": str(folder)}, timeout=120)
    assert (tmp_path / "typed").read_text().rstrip("\n=,") == completed
