"""Symbol paths, stores, caches and servers, through tidemark-cli and a server on loopback."""

import http.server
import os
import shutil
import subprocess
import threading
import uuid
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.cli import report, run
from support.etl_writer import EtlWriter, Pdb
from support.paths import CLI
from support.symbols import (
    SOURCES,
    build_id,
    compile_for_windows,
    elf_functions,
    link_for_windows,
    name_addresses,
    pdb_identity,
    pdb_procedures,
    tool,
)

BASE = 0x180000000


@dataclass
class Program:
    pdb: Path
    identity: str
    return_address: int  # of the `new` in make_foo

    @property
    def key(self):
        return f"App.pdb/{self.identity}/App.pdb"

    def trace(self, path, pdb_paths=(r"C:\build\App.pdb",)):
        etl = EtlWriter()
        etl.process(100, "app.exe")
        etl.thread(100, 101)
        for i, pdb_path in enumerate(pdb_paths):
            pdb = Pdb(str(uuid.UUID(self.identity[:32])), int(self.identity[32:], 16), pdb_path)
            base = BASE + i * 0x10000
            etl.image(100, base, 0x10000, rf"C:\app\app{i or ''}.dll", pdb=pdb)
            etl.heap_alloc(1 + i, 100, 0x5000 + 16 * i, 8, [base + self.return_address])
        path.parent.mkdir(exist_ok=True)
        return etl.write(path)


class Handler(http.server.BaseHTTPRequestHandler):
    """A route is a file's bytes, a status, a place to redirect to, "stall", or ("cut", bytes)."""

    def do_GET(self):
        self.server.requests.append(self.path)
        route = self.server.routes.get(self.path, self.server.otherwise)
        if route == "stall":
            self.server.stalling.set()
            self.server.released.wait(120)
            return
        body = route if isinstance(route, bytes) else route[1] if isinstance(route, tuple) else b""
        self.send_response(route if isinstance(route, int) else 302 if isinstance(route, str) else 200)
        if isinstance(route, str):
            self.send_header("Location", route)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:len(body) // 2] if isinstance(route, tuple) else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.routes, server.otherwise, server.requests, server.released = {}, 404, [], threading.Event()
        server.stalling = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def default_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("_NT_SYMBOL_PATH", raising=False)
    return tmp_path / "home/tidemark/symbols"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    compiled = compile_for_windows(SOURCES / "shapes.cpp", folder / "shapes.obj", "-O2", "-g")
    pdb = link_for_windows([compiled], folder / "App.dll")
    code = dict(pdb_procedures(pdb))["make_foo"]
    named, _ = name_addresses("pdb", pdb, pdb_identity(pdb), code, folder)
    return Program(pdb, pdb_identity(pdb), next(at + 1 for at, each in zip(code, named) if each.allocated_type))


@pytest.fixture
def trace(tmp_path, program):
    return program.trace(tmp_path / "traces/app.etl")


@pytest.fixture(scope="module")
def cab(program):
    tool("gcab", "--create", "--zip", "--nopath", "App.pd_", "App.pdb", folder=program.pdb.parent)
    return program.pdb.with_suffix(".pd_")


def put(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def outcome(trace, *symbols):
    """Whether the trace's one call got its name, and what was said."""
    options = ["--symbols", *symbols] if symbols else []
    result = run("report", trace, "--table", "heap", "--group-by", "stack", "--format", "csv", *options)
    return "app.dll!make_foo" in result.stdout, result.stderr


def test_names_lines_and_types_reach_the_report(trace, program):
    (bare,) = report(trace, "heap", "stack")
    (row,) = report(trace, "heap", "stack,source,allocated-type", "--symbols", program.pdb.parent)
    line = (SOURCES / "shapes.cpp").read_text().splitlines().index("    return new Foo{8};") + 1

    assert bare["stack"].startswith("app.dll!0x")
    assert (row["stack"], row["allocated-type"]) == ("app.dll!make_foo", "Foo")
    assert row["source"].endswith(f"shapes.cpp:{line}")


@pytest.mark.parametrize("form", ["{}", "srv*{}", ' "SRV*{}/" ;; ', "/nowhere;symsrv*symsrv.dll*{}", "\ufeff{}\r\n"])
@pytest.mark.parametrize("spell", [str, str.lower, str.upper])
def test_a_store_in_any_spelling(tmp_path, trace, program, form, spell):
    put(program.pdb, tmp_path / "my store" / spell(program.key))
    assert outcome(trace, form.format(tmp_path / "my store")) == (True, "")


def test_two_tiers_pointers_and_cabs(tmp_path, trace, program, cab):
    put(program.pdb, tmp_path / "tiers/ap" / program.key)
    (tmp_path / "tiers/index2.txt").touch()
    put(cab, (tmp_path / "packed" / program.key).with_suffix(".pd_"))
    pointer = (tmp_path / "pointer" / program.key).with_name("file.ptr")
    pointer.parent.mkdir(parents=True)
    pointer.write_text(f"PATH:{program.pdb}\r\n")

    for place in ("tiers", "packed", "pointer", program.pdb):
        assert outcome(trace, tmp_path / place) == (True, "")
    pointer.write_text("MSG: withdrawn")
    assert "withdrawn" in outcome(trace, tmp_path / "pointer")[1]


@pytest.mark.parametrize("place", ["app.pdb", "symbols/{}", "app.etl.NGENPDB/{}"])
def test_pdbs_beside_the_trace_need_no_path(trace, program, place):
    put(program.pdb, trace.parent / place.format(program.key))
    assert outcome(trace) == (True, "")


def test_pdbs_in_the_zip_need_no_path(tmp_path, trace, program):
    with zipfile.ZipFile(tmp_path / "app.etl.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(trace, "app.etl")
        archive.writestr("symbols\\App.pdb\\0\\App.pdb", "of another build")
        archive.write(program.pdb, "symbols\\" + program.key.lower().replace("/", "\\"))
    assert outcome(tmp_path / "app.etl.zip") == (True, "")


def test_what_is_missing_is_said(tmp_path, trace, program):
    assert outcome(trace) == (False, "")
    is_named, said = outcome(trace, tmp_path / "typo")
    assert not is_named and program.identity in said and "typo (which does not exist)" in said

    (trace.parent / "App.pdb").write_text("junk")
    assert "App.pdb: it is not a PDB" in outcome(trace)[1]
    assert outcome(trace, program.pdb.parent) == (True, "")


@pytest.mark.parametrize("path", ["serv*/store", "srv*ftp://127.0.0.1/", "cache*/a*/b"])
def test_a_malformed_path_is_a_wrong_call(trace, path):
    assert "symbol" in run("report", trace, "--table", "heap", "--symbols", path, status=2).stderr


def test_a_download_fills_every_cache_and_happens_once(tmp_path, trace, program, server):
    server.routes["/store/" + program.key] = program.pdb.read_bytes()
    path = f"cache*{tmp_path}/outer;srv*{tmp_path}/near*{tmp_path}/far*{server.url}/store/"

    assert outcome(trace, path) == outcome(trace, path) == (True, "")
    assert server.requests == ["/store/" + program.key]
    for cache in ("outer", "near", "far"):
        assert files_under(tmp_path / cache) == [program.key]
        assert (tmp_path / cache / program.key).read_bytes() == program.pdb.read_bytes()


@pytest.mark.parametrize("form", ["srv*{}", "srv**{}", r"SRV*C:\symbols*{}", "{}"])
def test_the_environments_path_and_the_default_cache(trace, program, server, default_cache, monkeypatch, form):
    server.routes["/" + program.key] = program.pdb.read_bytes()
    monkeypatch.setenv("_NT_SYMBOL_PATH", form.format(server.url))

    assert outcome(trace) == (True, "")
    assert files_under(default_cache) == [program.key]


def test_a_redirect_to_a_cab_is_cached_unpacked(trace, program, cab, server, default_cache):
    server.routes = {f"/{program.key[:-1]}_": "/blob", "/blob": cab.read_bytes()}

    assert outcome(trace, f"srv*{server.url}") == (True, "")
    assert files_under(default_cache) == [program.key]
    assert (default_cache / program.key).read_bytes() == program.pdb.read_bytes()


@pytest.mark.parametrize("fault", ["not found", "status 503", "cut off", "not a PDB", "redirects", "file", "unpacked"])
def test_a_failed_download_is_said_and_leaves_nothing(trace, program, cab, server, default_cache, fault):
    server.otherwise = {
        "not found": 404,
        "status 503": 503,
        "cut off": ("cut", program.pdb.read_bytes()),
        "not a PDB": b"<html>Please sign in</html>",
        "redirects": "/again",
        "file": program.pdb.as_uri(),
        "unpacked": cab.read_bytes()[:-100],
    }[fault]
    is_named, said = outcome(trace, "srv*" + server.url.replace("//", "//me:secret@"))

    assert not is_named and fault in said and "secret" not in said
    assert not list(default_cache.iterdir())
    assert outcome(trace, f"srv*{server.url};{program.pdb.parent}")[0]


def test_a_stalled_server_is_asked_once(tmp_path, program, server, monkeypatch):
    monkeypatch.setenv("TIDEMARK_SYMBOL_TIMEOUT", "1")
    server.otherwise = "stall"
    trace = program.trace(tmp_path / "many.etl", ["App.pdb", "b.pdb", "c.pdb"])
    is_named, said = outcome(trace, f"srv*{server.url};{program.pdb.parent}")

    assert is_named and "does not answer" in said
    assert len(server.requests) == 1


def test_a_damaged_cache_is_filled_again(trace, program, server, default_cache):
    server.otherwise = program.pdb.read_bytes()
    (default_cache / program.key).parent.mkdir(parents=True)
    (default_cache / program.key).write_bytes(program.pdb.read_bytes()[:9000])

    assert outcome(trace, f"srv*{server.url}") == (True, "")
    assert (default_cache / program.key).read_bytes() == program.pdb.read_bytes()


def test_names_from_a_trace_stay_in_the_cache(tmp_path, program, server):
    server.otherwise = program.pdb.read_bytes()
    names = ["../../up.pdb", r"..\..\back.pdb", f"{tmp_path}/rooted.pdb", "..", "a/..", "", "a\n.pdb", "%2e%2e ?#.pdb"]
    trace = program.trace(tmp_path / "traces/names.etl", names)
    outcome(trace, f"srv*{tmp_path}/a/b/cache*{server.url}/store")

    kept = ["%2e%2e ?#.pdb", "back.pdb", "rooted.pdb", "up.pdb"]
    assert files_under(tmp_path) == [f"a/b/cache/{n}/{program.identity}/{n}" for n in kept] + ["traces/names.etl"]
    assert all(path.startswith("/store/") and path.count("/") == 4 and "?" not in path for path in server.requests)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "libshapes.so"
    tool("g++", "-shared", "-fPIC", "-O2", "-g", "-Wl,--build-id", SOURCES / "shapes.cpp", "-o", path)
    return path


def elf_outcome(library, symbols, **environment):
    address = elf_functions(library)["plain_c"].start
    arguments = ("elf", "/gone/libshapes.so", build_id(library), [address], symbols, {**os.environ, **environment})
    (named,), status = name_addresses(*arguments)
    return [frame.function for frame in named.frames] == ["plain_c"], status


@pytest.mark.parametrize("kind", ["debuginfo", "executable"])
def test_debuginfod(library, server, default_cache, kind):
    server.routes[f"/buildid/{build_id(library)}/{kind}"] = library.read_bytes()

    assert elf_outcome(library, f"debuginfod*{server.url}")[0]
    n_requests = len(server.requests)
    assert elf_outcome(library, f"debuginfod*{server.url}")[0]
    assert len(server.requests) == n_requests
    assert files_under(default_cache) == [f"{build_id(library)}/{kind}"]


def test_debuginfod_replies_are_checked(library, server, default_cache):
    server.otherwise = Path("/bin/true").read_bytes()
    is_named, status = elf_outcome(library, f"debuginfod*{server.url}")

    assert not is_named and "another build" in status
    assert not files_under(default_cache)


def test_inherited_settings_send_no_build_id_anywhere(library, server):
    server.otherwise = library.read_bytes()

    assert not elf_outcome(library, "", DEBUGINFOD_URLS=server.url, _NT_SYMBOL_PATH=f"srv*{server.url}")[0]
    assert not server.requests


def test_a_killed_download_leaves_nothing(trace, server, default_cache):
    server.otherwise = "stall"
    with subprocess.Popen([CLI, "report", trace, "--table", "heap", "--symbols", server.url]) as process:
        assert server.stalling.wait(60)
        process.kill()
    assert not list(default_cache.iterdir())


def test_a_recording_gets_names_later_but_never_from_a_rebuild(tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <stdlib.h>\nstatic void *leak(void) { return malloc(4321); }\nint main(void) { return !leak(); }\n"
    )
    tool("gcc", "-g", "-Wl,--build-id", "app.c", "-o", "app.debug", folder=tmp_path)
    tool("strip", "app.debug", "-o", "app", folder=tmp_path)
    run("record", "-o", tmp_path / "app.tidemark", "--", tmp_path / "app")

    def leak(*options):
        rows = report(tmp_path / "app.tidemark", "heap", "stack", *options)
        return next(row["stack"] for row in rows if row["size"] == "4321")

    nameless = leak()
    assert "app!0x" in nameless and "leak" not in nameless
    assert "app!main;app!leak" in leak("--symbols", tmp_path)
    tool("gcc", "-g", "-O1", "-Wl,--build-id", "app.c", "-o", "app", folder=tmp_path)
    assert leak() == nameless
