/* Built-in code has no module, and kallsyms has no file names, so its subsystem is told from the
 * names of its functions. Helpers that everyone calls (kstrdup, idr_alloc, kobject_add) are left
 * out on purpose: their caller then decides. */
#include <string.h>

#include "record/kernel/frames.h"

static const struct {
    const char *name;
    const char *prefixes; /* each begins with a space */
} subsystems[] = {
    {"kernel/acpi", " acpi_ pnp_ pnpacpi_"},
    {"kernel/block", " blk_ blkdev_ blkcg_ bio_ bdev_ submit_bio elevator_ alloc_disk"},
    {"kernel/bpf", " bpf_ btf_ sys_bpf"},
    {"kernel/cgroup", " cgroup_ css_ mem_cgroup_ memcg_create cpuset_"},
    {"kernel/crypto", " crypto_ x509_ pkcs7_ key_alloc alg_test"},
    {"kernel/debugfs", " debugfs_"},
    {"kernel/drivers", " device_ bus_ driver_ class_ platform_ cdev_ devtmpfs_ dmi_ rtc_ cpufreq_"},
    {"kernel/fs", " vfs_ d_alloc getname alloc_empty_file alloc_file alloc_fd dup_fd path_ do_filp_"
                  " alloc_pipe pipe_ seq_ mount_ alloc_vfsmnt fs_context alloc_super ep_ eventfd_"
                  " fsnotify_ inotify_ locks_ ramfs_ do_sys_poll core_sys_select new_inode"},
    {"kernel/input", " input_ serio_ i8042_ atkbd_"},
    {"kernel/io_uring", " io_uring_ io_submit_"},
    {"kernel/ipc", " ipc_ mqueue_ load_msg newseg newary"},
    {"kernel/irq", " irq_alloc irq_domain_ request_threaded_irq msi_ alloc_desc"},
    {"kernel/mm", " vm_area_ anon_vma_ mmap_region handle_mm_fault mm_alloc do_mas_ do_vmi_ vma_"
                  " split_vma do_brk_ filemap_ page_cache_ kmem_cache_create pgd_alloc"},
    {"kernel/modules", " load_module do_init_module mod_sysfs_"},
    {"kernel/net", " sock_ sk_ alloc_skb skb_ tcp_ udp_ inet_ inet6_ ip_ ip6_ ipv6_ unix_ netlink_"
                   " rtnl_ netdev_ alloc_netdev register_netdev napi_ neigh_ fib_ fib6_ dst_ nf_"
                   " addrconf_ genl_ xfrm_ qdisc_ setup_net net_"},
    {"kernel/pci", " pci_ pcie_ pcibios_ iommu_"},
    {"kernel/perf", " perf_ hw_perf_ x86_pmu_"},
    {"kernel/proc", " proc_ register_sysctl_"},
    {"kernel/process", " copy_process dup_task_struct alloc_pid prepare_creds bprm_ alloc_bprm"
                       " load_elf_ begin_new_exec kthread_create sigqueue_ sched_ futex_"},
    {"kernel/security", " security_ apparmor_ selinux_ aa_ ima_ integrity_ audit_ lsm_ tomoyo_"},
    {"kernel/sysfs", " sysfs_ kernfs_"},
    {"kernel/tmpfs", " shmem_"},
    {"kernel/tracing", " trace_ tracing_ tracer_ tracefs_ ftrace_ ring_buffer_ event_create_"},
    {"kernel/tty", " tty_ n_tty_ uart_ serial8250_ vc_ con_ pty_ fbcon_"},
    {"kernel/usb", " usb_ xhci_ ehci_ hub_"},
    {"kernel/workqueue", " alloc_workqueue create_worker workqueue_"},
};

const char *tm_kernel_subsystem(const char *function)
{
    function += strspn(function, "_");
    for (guint i = 0; i < G_N_ELEMENTS(subsystems); i++)
        for (const char *prefix = subsystems[i].prefixes; *prefix++;) {
            gsize length = strcspn(prefix, " ");
            if (strncmp(function, prefix, length) == 0)
                return subsystems[i].name;
            prefix += length;
        }
    return NULL;
}
