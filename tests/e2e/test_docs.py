"""Runs each tidemark-cli command of the README, the manual and --help, on stand-ins for the files that it names."""

import http.server
import itertools
import os
import re
import shlex
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from support import samples
from support.cli import run
from support.paths import CLI, DEMO, ROOT

PAGES = [*ROOT.glob("README.md"), *sorted((ROOT / "docs").glob("*.md"))]
TIME_OPTION = re.compile(r"--(baseline-)?(at|from|to)")
NEEDS_PRIVILEGES = {"--pool", "--boot", "--whole-system"}


def commands_in(text):
    for line in re.findall(r"(?m)^ *(?:\$ )?(?:sudo )?(?:\S*/)?tidemark-cli (.*)", text.replace("\\\n", "")):
        lexer = shlex.shlex(line, posix=True, punctuation_chars="|>&")
        lexer.whitespace_split = True
        words = list(itertools.takewhile(lambda word: word not in ("|", "||", ">", "&&", "&"), lexer))
        if not any(re.match(r"…|\[(OPTION|-)|(COMMAND|TRACE|FILE)\b", word) for word in words):  # an outline
            yield words


def examples():
    texts = {page.name: "".join(re.findall(r"(?ms)^```\w*\n(.*?)^```", page.read_text())) for page in PAGES}
    for command in re.findall(r"(?m)^  ([a-z]+)  ", run("--help").stdout):
        texts[f"{command}-help"] = run(command, "--help").stdout
    for name, text in texts.items():
        for number, words in enumerate(commands_in(text), 1):
            yield pytest.param(words, id=f"{name}-{number}")


class NothingHere(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)


@pytest.fixture(scope="module")
def server():
    """Takes the place of every symbol server."""
    with http.server.HTTPServer(("127.0.0.1", 0), NothingHere) as empty:
        threading.Thread(target=empty.serve_forever).start()
        yield f"http://127.0.0.1:{empty.server_port}"
        empty.shutdown()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return samples.native_sample(tmp_path_factory.mktemp("demo"), DEMO, "--seconds", 1)


def make_stand_ins(folder, words, demo):
    marks = [value for option, value in zip(words, words[1:]) if TIME_OPTION.fullmatch(option) and value[0].isalpha()]
    for word in words:
        name = Path(word).name
        if re.search(r"\.(tidemark|etl|zip|zst|gz)$", name):
            # Formats are told apart by content, and an .etl can have every table.
            names_a_frame = {"--callers", "--callees"} & set(words)
            (folder / name).write_bytes(demo if names_a_frame else samples.etl_sample(60, marks=marks))
        elif name.endswith(".wpaProfile"):
            shutil.copy(ROOT / "tests" / "fixtures" / "version-1.wpaProfile", folder / name)
        elif name.endswith(".stacktags"):
            (folder / name).write_text('<Tag Name=""><Tag Name="All"><Entrypoint Module="*" Method="*"/></Tag></Tag>')
        elif name.endswith((".txt", ".supp")):
            (folder / name).write_text("# nothing\n")
        yield name if (folder / name).is_file() else word


@pytest.mark.parametrize("words", examples())
def test_example(words, tmp_path, server, demo):
    words = [re.sub(r"https?://[^;*]*", server, word) for word in words]
    if words[0] != "record":
        words = list(make_stand_ins(tmp_path, words, demo))
    else:
        options = [Path(word).name for word in itertools.takewhile(lambda word: word != "--", words)]
        # Options are read in order, so a wrong one fails before --help is reached.
        words = [*options, "--help"] if NEEDS_PRIVILEGES & set(options) else [*options, "--", "true"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path), "no_proxy": "*"}
    result = subprocess.run([CLI, *words], capture_output=True, cwd=tmp_path, env=environment, timeout=300)
    assert result.returncode == 0, result.stderr.decode()
    assert result.stdout or list(tmp_path.glob("*.tidemark"))


def test_examples_are_found():
    found = {example.id.rpartition("-")[0] for example in examples()}
    assert {"command-line.md", "recording.md", "windows.md", "report-help", "diff-help"} <= found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"(?ms)^```.*?^```", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
