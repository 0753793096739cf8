"""Children, signals and failures: the program runs as it would alone, and no event is lost."""

import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from support import cli
from support.paths import BUILD, CLI, ROOT
from support.recording import PROGRAMS, SOURCES, Recording, compile_program, functions, record, scenario
from support.window import Window, display

PROCESSES = PROGRAMS / "record-processes"


def count_of_size(recording, size):
    return cli.total(cli.report(recording.trace, "heap", "process", "--filter", f"size={size}"), "count")


def test_every_way_to_have_a_child(tmp_path):
    recording = scenario(tmp_path, "processes", "children")
    rows = {size: recording.of_size(size, "pid,freed-by,stack") for size in range(6000, 6007)}
    assert {size: [row["freed-by"] for row in found] for size, found in rows.items()} == {
        6000: [""], 6001: ["exit"], 6002: ["exit"], 6003: ["exit"], 6004: ["exit"], 6005: ["exit"], 6006: [""],
    }
    assert all(functions(rows[size][0])[-1] == "leak" for size in range(6001, 6007))
    pids = [found[0]["pid"] for found in rows.values()]
    assert pids[0] == pids[6] and pids[1] == pids[2] and len(set(pids)) == 5
    [commit] = recording.rows("commit", "pid", "--filter", f"size={1 << 20}")
    assert commit["pid"] == pids[1]
    assert recording.notices() == ""


@pytest.mark.parametrize("name", ["becomes-another", "execs-from-thread"])
def test_exec_ends_the_commands_blocks(tmp_path, name):
    recording = scenario(tmp_path, "processes", name)
    assert [recording.of_size(size, "freed-by")[0]["freed-by"] for size in (6007, 6008)] == ["exit", ""]
    assert recording.notices() == ""


def test_ignored_signals_stay_ignored(tmp_path):
    def ignore():
        for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGPIPE:
            signal.signal(number, signal.SIG_IGN)

    command = ["grep", "SigIgn", "/proc/self/status", "absent"]
    alone = subprocess.run(command, capture_output=True, text=True, preexec_fn=ignore)
    assert record(tmp_path, *command, status=2, preexec_fn=ignore).output == alone.stdout


def test_fork_from_threads(tmp_path):
    recording = scenario(tmp_path, "processes", "forking-threads")
    assert [row["freed-by"] for row in recording.of_size(6009, "freed-by")] == ["exit"] * 200
    assert recording.notices() == ""


def test_process_outlives_its_main_thread(tmp_path):
    [row] = scenario(tmp_path, "processes", "main-exits-first").of_size(6010, "freed-by")
    assert row["freed-by"] == "exit"


@pytest.mark.parametrize("start", ["", "setsid"])
def test_daemon_outlives_the_command(tmp_path, start):
    os.mkfifo(tmp_path / "cue")
    script = f"({start} sh -c 'read line; /bin/echo $line' 0<>cue >answer 2>&1 &)"
    os.mkfifo(tmp_path / "answer")
    recording = record(tmp_path, "sh", "-c", f"exec >/dev/null 2>&1; {script}", cwd=tmp_path)
    with open(tmp_path / "answer") as answer:
        (tmp_path / "cue").write_text("alive\n")
        assert answer.read() == "alive\n"
    assert "still ran" in recording.notices()


def test_program_closes_every_descriptor(tmp_path):
    assert count_of_size(scenario(tmp_path, "processes", "closes-everything"), 6011) == 100000


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT])
def test_sudden_death_loses_nothing(tmp_path, number):
    recording = record(tmp_path, PROCESSES, "dies", int(number), status=128 + number, cwd=tmp_path)
    assert count_of_size(recording, 61) == 50000
    assert recording.notices() == ""


def test_a_thousand_kills(tmp_path):
    recording = scenario(tmp_path, "processes", "kills", 1000)
    rows = cli.report(recording.trace, "heap", "pid", "--filter", "size=63")
    recorded = {row["pid"]: int(row["count"]) for row in rows}
    children = [line.split() for line in recording.output.splitlines()]
    assert len(children) == 1000
    # The kill may fall between an allocation and its counting.
    assert all(recorded.get(pid, 0) - int(n_done) in (0, 1) for pid, n_done in children)
    assert recording.notices() == ""


@contextmanager
def waiting_program(trace, n_allocations, **options):
    command = [CLI, "record", "-o", trace, "--", PROCESSES, "on-cue", str(n_allocations)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **{**pipes, **options}) as collector:
        try:
            assert collector.stdout.readline() == "ready\n"
            yield collector
        finally:
            collector.kill()


def test_ctrl_c(tmp_path):
    terminal, device = pty.openpty()

    def at_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.login_tty(os.dup(device))
        os.dup2(output, 1)

    reader, output = os.pipe()
    trace = tmp_path / "trace"
    command = [CLI, "record", "-o", trace, PROCESSES, "on-cue", "0"]
    with subprocess.Popen(command, preexec_fn=at_a_terminal) as collector:
        assert os.read(reader, 6) == b"ready\n"
        os.write(terminal, b"\x03")
        assert collector.wait(60) == 128 + signal.SIGINT
    for descriptor in terminal, device, reader, output:
        os.close(descriptor)
    assert Recording(trace, "", "").notices() == ""


def test_signal_to_the_collector_reaches_the_command(tmp_path):
    recording = Recording(tmp_path / "trace", "", "")
    with waiting_program(recording.trace, 0) as collector:
        collector.terminate()
        assert collector.wait(60) == 128 + signal.SIGTERM
    assert len(recording.of_size(6012)) == 1
    assert recording.notices() == ""


def test_killed_collector(tmp_path):
    recording = Recording(tmp_path / "trace", "", "")
    with waiting_program(recording.trace, 5_000_000) as collector:
        deadline = time.monotonic() + 60
        while "on_cue" not in cli.run("report", recording.trace, "--table", "heap", status=None).stdout:
            assert time.monotonic() < deadline
        collector.kill()
        assert collector.communicate("\n", timeout=120) == ("done\n", "")
    assert len(recording.of_size(6012)) == 1
    assert "ends early" in recording.notices()


def test_stopped_collector_drops_nothing(tmp_path):
    recording = Recording(tmp_path / "trace", "", "")
    # More than the shared memory holds.
    with waiting_program(recording.trace, 3_000_000) as collector:
        collector.send_signal(signal.SIGSTOP)
        collector.stdin.write("\n")
        collector.stdin.flush()
        time.sleep(1)
        collector.send_signal(signal.SIGCONT)
        assert collector.communicate(timeout=120)[0] == "done\n"
    assert count_of_size(recording, 62) == 3_000_000
    assert recording.notices() == ""


def test_full_disk(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000))

    recording = Recording(tmp_path / "trace", "", "")
    with waiting_program(recording.trace, 5_000_000, preexec_fn=small_disk) as collector:
        output, errors = collector.communicate("\n", timeout=120)
        assert (collector.returncode, output) == (1, "done\n")
    assert f"cannot write {recording.trace}: File too large" in errors
    assert "ends early" in recording.notices()
    assert "No space left" in cli.run("record", "--force", "-o", "/dev/full", "true", status=1).stderr


def test_existing_trace_is_kept(tmp_path):
    trace = tmp_path / "true.tidemark"
    trace.write_text("precious")
    assert "--force" in cli.run("record", "-o", trace, "true", status=1).stderr
    assert "no such program" in cli.run("record", "--force", "-o", trace, "not-a-program", status=1).stderr
    assert "true-2.tidemark" in cli.run("record", "true", cwd=tmp_path).stderr
    assert trace.read_text() == "precious"
    (tmp_path / "link").symlink_to(trace)
    cli.run("record", "--force", "-o", tmp_path / "link", "true")
    assert (tmp_path / "link").is_symlink()
    cli.run("info", trace)
    cli.run("record", status=2)


def test_static_program(tmp_path):
    program = compile_program(tmp_path, "processes.c", "-static")
    assert "statically linked" in cli.run("record", "-o", tmp_path / "none", program, "leak", "1", status=1).stderr
    assert not (tmp_path / "none").exists()
    recording = record(tmp_path, "sh", "-c", f"{program} on-cue 0", input="\n")
    assert recording.output == "ready\ndone\n"
    assert f"{program} is statically linked" in recording.notices()
    script = f"import os; os.execve(os.open('{program}', os.O_RDONLY), ['program', 'leak', '1'], {{}})"
    assert "/proc/self/fd/3 is statically linked" in record(tmp_path, "/usr/bin/python3", "-c", script).notices()


def test_setuid_program(tmp_path):
    program = shutil.copy(PROCESSES, tmp_path)
    if os.getuid() == 0:
        os.chown(program, 1, 1)
        os.chmod(program, 0o4755)
    else:
        program = shutil.which("su")
    if not program or os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("no setuid program to be had")
    assert "setuid" in cli.run("record", "-o", tmp_path / "none", program, "--version", status=1).stderr


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_program_with_a_sanitizer(tmp_path, sanitizer):
    program = compile_program(tmp_path, "processes.c", f"-fsanitize={sanitizer}")
    if subprocess.run([program], capture_output=True).returncode != 2:
        pytest.skip("this sanitizer does not run here")
    recording = record(tmp_path, program, "leak", 6200, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert recording.errors == ""
    assert len(recording.of_size(6200)) == 1


@pytest.mark.parametrize("flags", ["-fsanitize=address -static-libasan", "-fsanitize=thread -static-libtsan"])
def test_program_with_a_sanitizer_built_in(tmp_path, flags):
    program = compile_program(tmp_path, "processes.c", *flags.split())
    if subprocess.run([program], capture_output=True).returncode != 2:
        pytest.skip("this sanitizer does not run here")
    recording = record(tmp_path, program, "on-cue", 10, input="\n", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert (recording.output, recording.errors) == ("ready\ndone\n", "")
    assert "malloc of its own" in recording.notices()


def test_patching_refused(tmp_path):
    recording = scenario(tmp_path, "processes", "hardened")
    if recording.output:
        pytest.skip("this kernel cannot refuse")
    assert len(recording.of_size(6013)) == 1
    assert "its commits are not" in recording.notices()


def test_child_with_little_address_space(tmp_path):
    recording = record(tmp_path, "sh", "-c", "ulimit -v 50000; /bin/echo fits")
    assert (recording.output, recording.errors) == ("fits\n", "")
    assert "address space" in recording.notices()


@pytest.mark.parametrize(
    "wrapper, notice, n_blocks",
    [("setpriv --reuid 65534 true", "another user", 0), (f"unshare -pf {PROCESSES} leak 6015", "pid namespace", 1)],
    ids=["user", "pid-namespace"],
)
def test_child_out_of_its_parents_world(tmp_path, wrapper, notice, n_blocks):
    if subprocess.run(wrapper.split(), capture_output=True).returncode:
        pytest.skip("needs privileges")
    recording = record(tmp_path, *wrapper.split())
    assert notice in recording.notices()
    assert len(recording.of_size(6015)) == n_blocks


def test_recording_within_a_recording(tmp_path):
    inner = Recording(tmp_path / "inner", "", "")
    outer = record(tmp_path, CLI, "record", "-o", inner.trace, PROCESSES, "leak", 6014)
    assert (len(inner.of_size(6014)), len(outer.of_size(6014))) == (1, 0)


def test_folder_with_spaces(tmp_path):
    copy = tmp_path / "my tools: new"
    for part in "app/tidemark-cli", "core/record/libtidemark-preload.so":
        (copy / part).parent.mkdir(parents=True)
        shutil.copy(BUILD / part, copy / part)
    recording = Recording(tmp_path / "trace", "", "")
    command = [copy / "app/tidemark-cli", "record", "-qo", recording.trace, "sh", "-c", f"{PROCESSES} leak 6100; :"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    assert len(recording.of_size(6100)) == 1


REAL_PROGRAMS = {
    "environment": "env; LD_PRELOAD=libm.so.6 env; env -i env; ldd /bin/ls | cut -d'(' -f1; ls /proc/self/fd",
    "signal-state": "grep -E '^Sig(Blk|Ign|Cgt)' /proc/self/status",
    "pipeline": "seq 50000 | sort -r | awk '{ n += $1 } END { print n }' | sed s/1/x/; yes | head -1; exit 7",
    "compiler": f"gcc -D_GNU_SOURCE -O1 {SOURCES}/commits.c -o program && cksum program",
    "sqlite3": "sqlite3 :memory: 'select count(distinct hex(value)) from generate_series(1, 50000)'",
    "python3": "python3 -c 'import multiprocessing as m; print(sum(m.Pool(2).map(abs, range(9999))))'",
    "perl": "perl -e 'my %h = map { $_, $_ x 3 } 1..9999; print scalar(keys %h), `echo child`'",
    "git": "git init -q r && cd r && seq 9999 > f && git add f && git write-tree; cd ..; rm -rf r",
    "xz": "seq 200000 | xz -T2 -0 --block-size=200000 | cksum",
    "iconv": "printf 'caf\\351' | iconv -f latin1 -t utf-16 | cksum",
    "node": "node -e 'console.log([...Array(99999).keys()].map(String).sort()[9])'",
    "rustc": "echo 'fn main() { println!(\"{:?}\", vec![1; 3]) }' | rustc -o program - && ./program",
}


@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs_run_as_alone(tmp_path, name):
    if name in ("git", "node", "perl", "rustc") and not shutil.which(name):
        pytest.skip(f"no {name} here")
    command = ["sh", "-c", REAL_PROGRAMS[name]]
    alone = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    recording = record(tmp_path, *command, cwd=tmp_path, status=alone.returncode)
    assert (recording.output, recording.errors) == (alone.stdout, alone.stderr)
    # rustc has jemalloc built in, and ldd tries the 32-bit loader.
    assert set(re.findall(r"notice (\S+)", recording.notices())) <= {"built-in-allocators", "foreign-programs"}


@pytest.mark.skipif("TIDEMARK_SANITIZED" in os.environ, reason="GTK's leaks would fail it")
def test_tidemarks_own_window_runs_as_alone(tmp_path):
    def drilled_table(home, launcher):
        with Window(screen, home, ROOT / "tests/fixtures/version-1.tidemark", launcher=launcher) as window:
            window.click(window.item(lambda state: state["panels"][0]["rows"][0]))
            window.keys("Right", "Right", "Right")
            window.wait(lambda state: state["panels"][0]["rows"][2])
            rows = [(row["text"], row["cells"]) for row in window.panel()["rows"]]
        return rows, window.log.read_text()

    recording = Recording(tmp_path / "trace", "", "")
    with display() as screen:
        alone = drilled_table(tmp_path / "alone", [])
        assert drilled_table(tmp_path / "recorded", [CLI, "record", "-qo", recording.trace, "--"]) == alone
    assert cli.report(recording.trace, "heap", "process", "--filter", "stack=tidemark!tm_trace_open")
    assert recording.notices() == ""
