"""`record --pool` and `--boot`, in two boots of Debian's kernel: a plain one, and a traced one."""

import re
import stat
from collections import Counter

import pytest

from support import cli, qemu

TRACING_STATE = """
state() {
    cat /proc/mounts
    mount -t tracefs tracefs /sys/kernel/tracing
    (cd /sys/kernel/tracing && cat set_event tracing_on current_tracer trace_options kprobe_events \\
        buffer_size_kb trace_clock enabled_functions && ls instances)
    umount /sys/kernel/tracing
}
"""

PLAIN_BOOT = r"""
pool() { name=$1; shift; tidemark-cli record --pool -o $name.tidemark "$@" || exit; }

tidemark-cli record --boot -o untraced.tidemark 2>untraced.errors
echo $? >untraced.status
su user -c 'tidemark-cli record --pool -o /tmp/refused.tidemark -- true' 2>refused.errors
ls /tmp >refused.files

state >state.before
tidemark-cli record --pool -o killed.tidemark -- sh -c 'echo $$ >/tmp/pid; exec sleep 600' &
until [ -s /tmp/pid ]; do kill -0 $! || exit; sleep 1; done
state >state.during
kill -9 $! $(cat /tmp/pid)
wait
state >state.after

workload receive 30 &
pool messages -- workload send 80
wait
cp /usr/bin/workload /tmp/outsider
mkfifo /tmp/go /tmp/done
(read line </tmp/go; /tmp/outsider pipes 10; echo >/tmp/done) &
pool everyone --whole-system -- sh -c 'echo >/tmp/go; read line </tmp/done'
pool modules -- sh -c 'insmod /modules/dummy.ko numdummies=3; sleep 2; rmmod dummy; insmod /modules/brd.ko rd_nr=2'

insmod /modules/e1000.ko
# IPv6 looks for routers from a timer, whose allocations would show on top of the workloads' stacks.
echo 1 >/proc/sys/net/ipv6/conf/eth0/disable_ipv6 || exit
ip address add 10.0.0.1/24 dev eth0
ip link set eth0 up
arp -s 10.0.0.2 02:00:00:00:00:02
until grep -q up /sys/class/net/eth0/operstate; do sleep 1; done
pool packets -- workload packets 2000
ip link set eth0 down

pool flooded -- sh -c 'kill -STOP $PPID; workload pipes 6000; kill -CONT $PPID'

mount -t tracefs tracefs /sys/kernel/tracing
pool counted --resident -- perf stat -x, -o counted.csv -e kmem:kmalloc,kmem:kmem_cache_alloc workload pipes 3000
cat /proc/modules >modules
"""

TRACED_BOOT = """
insmod /modules/dummy.ko numdummies=3
insmod /modules/loop.ko
cat /proc/slabinfo >slabinfo
tidemark-cli record --boot -o boot.tidemark 2>boot.errors
tidemark-cli record --boot -o again.tidemark 2>again.errors

mount -t tracefs tracefs /sys/kernel/tracing
echo >/sys/kernel/tracing/trace
tidemark-cli record --boot -o cleared.tidemark
echo 1024 >/sys/kernel/tracing/buffer_size_kb
workload pipes 3000
tidemark-cli record --boot -o overflowed.tidemark
"""


def boot(folder, script, arguments=""):
    try:
        programs = [qemu.find_program("perf"), qemu.compile_workload(folder)]
        qemu.run_in_qemu(script, folder, arguments, ["dummy", "brd", "e1000", "loop"], programs)
    except qemu.Unavailable as reason:
        pytest.skip(str(reason))
    return folder


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return boot(tmp_path_factory.mktemp("plain"), TRACING_STATE + PLAIN_BOOT)


@pytest.fixture(scope="module")
def traced(plain, tmp_path_factory):
    """Started with the very arguments that `record --boot` asked for."""
    arguments = re.search(r"trace_event=.*", (plain / "untraced.errors").read_text())[0]
    return boot(tmp_path_factory.mktemp("traced"), TRACED_BOOT, arguments)


def pool(trace, key, *filters, column="count"):
    arguments = [word for condition in filters for word in ("--filter", condition)]
    return Counter({row[key]: int(row[column]) for row in cli.report(trace, "pool", key, *arguments)})


def notices(trace):
    return set(re.findall(r"notice ([a-z-]+)", cli.run("info", trace).stderr))


def test_counts_agree_with_perf_stat(plain):
    counted = {name: int(n) for n, name in re.findall(r"^(\d+),,kmem:(\w+)", (plain / "counted.csv").read_text(), re.M)}
    kinds = pool(plain / "counted.tidemark", "pool-kind", "process-name=workload")
    assert counted["kmalloc"] >= 6000
    assert kinds == {"kmalloc": counted["kmalloc"], "cache": counted["kmem_cache_alloc"]}
    assert "lost-kernel-events" not in notices(plain / "counted.tidemark")


def test_tags_name_the_cache_or_the_call_site(plain):
    trace = plain / "counted.tidemark"
    pipes = ("process-name=workload", "stack=create_pipe_files")
    assert pool(trace, "pool-tag", *pipes, "paged=Paged") == {"inode_cache": 3000, "dentry": 3000}
    pinned = pool(trace, "pool-tag", *pipes, "paged=Non-paged")
    assert pinned["alloc_pipe_info"] == 6000 and pinned["filp"] == 6000
    assert pool(trace, "pool-tag-module", *pipes, "pool-tag=filp") == {"kernel/fs": 6000}


def test_what_rcu_frees_after_the_exit_is_no_leak(plain):
    assert set(pool(plain / "counted.tidemark", "impacting-type", "stack=create_pipe_files")) == {"Transient"}


def test_frees_by_another_process_count_and_the_rest_is_a_leak(plain):
    trace = plain / "messages.tidemark"
    assert pool(trace, "impacting-type", "stack=load_msg", "pool-tag=load_msg", "size=256") == {
        "Transient": 30,
        "Impacting": 50,
    }
    assert len(pool(trace, "process")) == 1, "only the command's allocations are recorded"


def test_buffers_that_a_driver_frees_in_its_interrupt_are_no_leak(plain):
    trace = plain / "packets.tidemark"
    # A packet is a head and its data. Each processor keeps up to 64 spent heads for reuse.
    blocks = pool(trace, "impacting-type", "stack=sock_alloc_send_pskb")
    assert blocks.total() == 4000 and blocks["Impacting"] <= 128
    assert "unwatched-frees" not in notices(trace)
    # Without the probe on bulk frees most heads would end unseen. On a busy host it can miss a batch.
    unseen = re.search(r"untraced-pool-frees \(([\d,]+)\)", cli.run("info", trace).stderr)
    assert not unseen or int(unseen[1].replace(",", "")) <= 200


def test_modules_that_share_an_address_keep_their_own_allocations(plain):
    trace = plain / "modules.tidemark"
    assert pool(trace, "pool-tag-module", "stack=alloc_netdev_mqs").keys() == {"dummy"}
    assert pool(trace, "pool-tag-module", "stack=__blk_alloc_disk").keys() == {"brd"}
    assert pool(trace, "function", "stack=brd!").keys() >= {"brd_alloc"}
    held = pool(trace, "pool-tag-module", column="impacting-size")
    assert held["dummy"] == 0, "it was unloaded, and frees some of its blocks with kfree_rcu()"
    assert held["brd"] > 0
    assert re.search(r"Kernel code: brd 0xffff\w+-0xffff\w+", cli.run("info", trace).stdout)


def test_the_whole_system_has_other_processes_but_not_the_recorder(plain):
    trace = plain / "everyone.tidemark"
    assert pool(trace, "process-name", "pool-tag=alloc_pipe_info")["outsider"] == 20
    assert not pool(trace, "process-name", "stack=proc_single_open"), "the recorder's own reading of /proc"


def test_lost_events_are_a_notice(plain):
    assert "lost-kernel-events" in notices(plain / "flooded.tidemark")


def test_tracing_is_left_as_found_after_a_kill(plain):
    before, during, after = ((plain / f"state.{when}").read_text() for when in ("before", "during", "after"))
    assert "kvfree_call_rcu" in during and "kvfree_call_rcu" not in before
    assert after == before


def test_traces_are_for_their_owner(plain, traced):
    for trace in (plain / "messages.tidemark", traced / "boot.tidemark"):
        assert stat.S_IMODE(trace.stat().st_mode) == 0o600


def test_a_user_is_told_what_is_needed(plain):
    assert re.search(r"needs root.*CAP_PERFMON", (plain / "refused.errors").read_text())
    assert "refused" not in (plain / "refused.files").read_text()


def test_modules_are_resident_under_driver(plain):
    rows = cli.report(plain / "counted.tidemark", "resident", "path", "--filter", "page-category=Driver")
    listed = {f"{line.split()[0]}.ko": int(line.split()[1]) for line in (plain / "modules").read_text().splitlines()}
    assert {row["path"]: int(row["size"]) for row in rows} == listed
    assert "e1000.ko" in listed


def test_an_untraced_boot_gives_the_arguments_and_no_file(plain):
    assert (plain / "untraced.status").read_text() == "1\n"
    assert "trace_options=stacktrace" in (plain / "untraced.errors").read_text()
    assert not (plain / "untraced.tidemark").exists()


def test_boot_has_steady_and_transient_allocations_under_acpi_init(traced):
    trace = traced / "boot.tidemark"
    kinds = pool(trace, "impacting-type", "stack=vmlinux!acpi_init")
    assert kinds["Impacting"] > 500 and kinds["Transient"] > 500
    assert pool(trace, "pool-tag-module", "stack=vmlinux!acpi_init").most_common(1)[0][0] == "kernel/acpi"
    assert not notices(trace) & {"lost-kernel-events", "missing-kernel-stacks", "cleared-boot-trace"}


def test_boot_has_each_module_under_its_name(traced):
    trace = traced / "boot.tidemark"
    assert pool(trace, "function", "pool-tag-module=dummy", "impacting-type=Impacting")["alloc_netdev_mqs"] >= 3
    assert pool(trace, "function", "pool-tag-module=loop", "impacting-type=Impacting")["loop_add"] == 8
    assert pool(trace, "process-name", "pool-tag-module=dummy").keys() == {"insmod"}


def test_boot_names_kernel_threads(traced):
    assert {"swapper", "kthreadd", "kdevtmpfs", "init"} <= pool(traced / "boot.tidemark", "process-name").keys()


def test_what_boot_left_agrees_with_slabinfo(traced):
    held = pool(traced / "boot.tidemark", "pool-tag", "impacting-type=Impacting")
    active = {name: int(n) for name, n in re.findall(r"^(\S+) +(\d+)", (traced / "slabinfo").read_text(), re.M)}
    for cache in ("inode_cache", "dentry", "kernfs_node_cache"):
        assert held[cache] == pytest.approx(active[cache], rel=0.03, abs=64)


@pytest.mark.parametrize(
    "name, notice",
    [("again", "collected-earlier"), ("cleared", "cleared-boot-trace"), ("overflowed", "lost-kernel-events")],
)
def test_a_boot_trace_that_begins_late_says_why(traced, name, notice):
    trace = traced / f"{name}.tidemark"
    assert notice in notices(trace)
    # If the last loss comes after the last allocation, nothing is left.
    is_empty = name == "overflowed" and "pool (" not in cli.run("info", trace).stdout
    assert is_empty or not pool(trace, "impacting-type", "stack=acpi_init")
