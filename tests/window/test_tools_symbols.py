"""Configure Symbol Paths and Load Symbols, with a stripped program whose debug file lies elsewhere."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from support.cli import run
from support.symbols import build_id, tool
from support.window import until

SOURCE = """
#include <stdlib.h>
#include <unistd.h>
void *kept;
void hoard(void) { kept = malloc(50 << 20); }
int main(void) { usleep(200000); hoard(); usleep(200000); }
"""
ENVIRONMENT = {"_NT_SYMBOL_PATH": "", "no_proxy": "127.0.0.1"}


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    folder, store = tmp_path_factory.mktemp("stripped"), tmp_path_factory.mktemp("store")
    program, trace = folder / "hoarder", folder / "hoarder.tidemark"
    tool("gcc", "-g", "-x", "c", "-", "-Wl,--build-id", "-o", program, text=SOURCE)
    identity = build_id(program)
    debug = store / ".build-id" / identity[:2] / f"{identity[2:]}.debug"
    debug.parent.mkdir(parents=True)
    shutil.copy(program, debug)
    tool("strip", program)
    run("record", "--no-commits", "-o", trace, "--", program)
    return SimpleNamespace(trace=trace, store=store, debug=debug, identity=identity)


@pytest.fixture
def server(stripped):
    """A debuginfod server, which answers once `may_answer` is set."""
    state = SimpleNamespace(requests=[], may_answer=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            state.may_answer.wait()
            body = stripped.debug.read_bytes() if stripped.identity in self.path else b""
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever).start()
        state.path = f"debuginfod*http://127.0.0.1:{httpd.server_port}"
        yield state
        state.may_answer.set()
        httpd.shutdown()


def n_found(window):
    counts = (text for text in window.texts() if text.startswith("Symbols ") and "/" in text)
    return int(next(counts).split()[1].split("/")[0])


def add_path(window, text):
    window.choose("Main Menu", "Configure Symbol Paths…")
    window.click("Add a Folder, Store or Server")
    window.type(text)
    window.click("Add")


def test_a_folder_gives_names_keeps_the_place_and_is_remembered(launch, stripped):
    with launch(stripped.trace, environment=ENVIRONMENT) as window:
        window.click(window.wait_for_text("Heap · hoarder!0x"))
        assert window.selected()["text"].startswith("hoarder!0x")
        place, found = window.state()["range"], n_found(window)
        window.click("Symbols of Each Module")
        assert "not found" in window.wait_for_text(stripped.identity)
        window.keys("Escape")

        add_path(window, str(stripped.store))
        window.click("Load Symbols")
        window.find("Heap · hoard")
        until(lambda: window.selected()["text"] == "hoarder!hoard", window.summary)
        assert (window.state()["range"], n_found(window)) == (place, found + 1)

        window.keys("ctrl+shift+l")
        window.wait_for_text("No further symbols")
        window.click("Symbols of Each Module")
        window.find(str(stripped.debug))
        window.keys("Escape")

    window = launch(stripped.trace, environment=ENVIRONMENT)
    window.find("Heap · hoard")


def test_a_malformed_path_is_refused_and_the_option_is_not_saved(launch, tmp_path):
    window = launch("--symbols", "/from/option", environment=ENVIRONMENT)
    add_path(window, "srv*ftp://<b>")
    window.wait_for_text("starts with http://")
    window.keys("ctrl+a")
    window.type("/first;/second;/third")
    window.keys("Return")
    window.find("/from/option")
    window.click(window.find("Search Earlier", 2))
    window.click(window.find("Remove", 1))
    settings = tmp_path / "config" / "tidemark" / "settings.ini"
    window.wait(lambda state: "Path=/third;/second\n" in settings.read_text())
    window.keys("Escape")


def test_a_server_is_asked_only_on_request_and_can_be_stopped(launch, stripped, server):
    window = launch(stripped.trace, "--symbols", server.path, environment=ENVIRONMENT)
    window.wait_for_text("Heap · hoarder!0x")
    assert not server.requests

    window.click("Symbols of Each Module")
    window.click("Load Symbols")
    until(lambda: server.requests, lambda: "a request")
    window.click("Stop")
    window.find("Load Symbols")
    server.may_answer.set()
    window.click("Load Symbols")
    window.find("Heap · hoard")


def test_another_trace_and_quitting_drop_a_stalled_load(launch, stripped, server, small):
    window = launch(stripped.trace, "--symbols", server.path, environment=ENVIRONMENT)
    window.panel()
    window.keys("ctrl+shift+l")
    until(lambda: server.requests, lambda: "a request")
    window.keys("ctrl+o")
    window.answer(str(small))
    window.find("Heap · parse")

    window.keys("ctrl+o")
    window.answer(str(stripped.trace))
    window.wait_for_text("Heap · hoarder!0x")
    server.requests.clear()
    window.keys("ctrl+shift+l")
    until(lambda: server.requests, lambda: "a request")
