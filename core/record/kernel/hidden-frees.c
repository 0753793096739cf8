#include "record/kernel/hidden-frees.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/kernel/registers.h"
#include "record/kernel/tracepoints.h"
#include "record/text-files.h"

/* A program's stack holds only so many addresses. The kernel's longest list fills a page. */
#define BLOCKS_PER_SAMPLE 32
#define MAX_SAMPLES 16
#define BUFFER_SIZE (BLOCKS_PER_SAMPLE * 8)

/* Registers that calls preserve. */
enum {
    CONTEXT = BPF_REG_6,
    N_LEFT = BPF_REG_7,
    BLOCKS = BPF_REG_8,
    LENGTH = BPF_REG_9
};

typedef TM_VECTOR(struct bpf_insn) Program;

static void emit(Program *program, int code, int target, int source, int offset, int value)
{
    tm_vector_push(program, (struct bpf_insn){code, target, source, offset, value});
}

static void emit_with_value(Program *program, int operation, int target, int value)
{
    emit(program, BPF_ALU64 | operation | BPF_K, target, 0, 0, value);
}

static void emit_with_register(Program *program, int operation, int target, int source)
{
    emit(program, BPF_ALU64 | operation | BPF_X, target, source, 0, 0);
}

static void emit_skip_if(Program *program, int comparison, int left, int right, int n_skipped)
{
    emit(program, BPF_JMP | comparison | BPF_K, left, 0, n_skipped, right);
}

static void emit_argument(Program *program, int target, int argument)
{
    emit(program, BPF_LDX | BPF_MEM | BPF_DW, target, CONTEXT, TM_ARGUMENT_OFFSET(argument), 0);
}

static void emit_buffer(Program *program, int target)
{
    emit_with_register(program, BPF_MOV, target, BPF_REG_10);
    emit_with_value(program, BPF_ADD, target, -BUFFER_SIZE);
}

/* Two instructions. */
static void emit_return(Program *program)
{
    emit_with_value(program, BPF_MOV, BPF_REG_0, 0);
    emit(program, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* Writes LENGTH bytes of the buffer to this processor's ring. */
static void emit_output(Program *program, int outputs)
{
    emit_with_register(program, BPF_MOV, BPF_REG_1, CONTEXT);
    emit(program, BPF_LD | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, 0, outputs);
    emit(program, 0, 0, 0, 0, 0);
    emit(program, BPF_ALU | BPF_MOV, BPF_REG_3, 0, 0, (int)BPF_F_CURRENT_CPU);
    emit_buffer(program, BPF_REG_4);
    emit_with_register(program, BPF_MOV, BPF_REG_5, LENGTH);
    emit(program, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_perf_event_output);
}

/* For kvfree_call_rcu(head, second): outputs what tm_kfree_rcu_block() gives. */
static void write_rcu_program(Program *program, int outputs)
{
    emit_argument(program, BPF_REG_1, 0);
    emit_argument(program, BPF_REG_2, 1);
    emit_with_register(program, BPF_SUB, BPF_REG_1, BPF_REG_2);
    emit_skip_if(program, BPF_JLT, BPF_REG_2, TM_MAX_RCU_HEAD_OFFSET, 1);
    emit_with_register(program, BPF_MOV, BPF_REG_1, BPF_REG_2);
    emit(program, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_1, -BUFFER_SIZE, 0);
    emit_with_value(program, BPF_MOV, LENGTH, 8);
    emit_output(program, outputs);
}

/* For kmem_cache_free_bulk(cache, n, blocks). */
static void write_bulk_program(Program *program, int outputs)
{
    emit_argument(program, N_LEFT, 1);
    emit_argument(program, BLOCKS, 2);
    /* The verifier cannot tell that a copy of varying length fills all that is then read. */
    for (int offset = -BUFFER_SIZE; offset < 0; offset += 8)
        emit(program, BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, offset, 0);
    for (int i = 0; i < MAX_SAMPLES; i++) {
        emit_skip_if(program, BPF_JNE, N_LEFT, 0, 2);
        emit_return(program);
        emit_with_register(program, BPF_MOV, LENGTH, N_LEFT);
        emit_skip_if(program, BPF_JLE, LENGTH, BLOCKS_PER_SAMPLE, 1);
        emit_with_value(program, BPF_MOV, LENGTH, BLOCKS_PER_SAMPLE);
        emit_with_register(program, BPF_SUB, N_LEFT, LENGTH);
        emit_with_value(program, BPF_LSH, LENGTH, 3);

        emit_buffer(program, BPF_REG_1);
        emit_with_register(program, BPF_MOV, BPF_REG_2, LENGTH);
        emit_with_register(program, BPF_MOV, BPF_REG_3, BLOCKS);
        emit(program, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_probe_read_kernel);
        emit_output(program, outputs);
        emit_with_value(program, BPF_ADD, BLOCKS, BUFFER_SIZE);
    }
}

static int call_bpf(enum bpf_cmd command, union bpf_attr *attr)
{
    return (int)syscall(SYS_bpf, command, attr, sizeof *attr);
}

static int load_program(void (*write_body)(Program *, int), int outputs)
{
    Program program = {};
    union bpf_attr attr;

    emit_with_register(&program, BPF_MOV, CONTEXT, BPF_REG_1);
    write_body(&program, outputs);
    emit_return(&program);

    /* The kernel wants all unused bytes zero, which an initialiser does not promise of a union. */
    memset(&attr, 0, sizeof attr);
    attr.prog_type = BPF_PROG_TYPE_KPROBE;
    attr.insn_cnt = program.len;
    attr.insns = (guintptr)program.data;
    attr.license = (guintptr) "Dual MIT/GPL";

    int fd = call_bpf(BPF_PROG_LOAD, &attr);
    tm_vector_clear(&program);
    return fd;
}

/* One probe serves all processors. */
static gboolean attach(TmPerfRings *rings, const char *function, int program)
{
    if (!tm_perf_rings_hold(rings, program))
        return FALSE;

    g_autofree char *type = tm_read_text_at(AT_FDCWD, "/sys/bus/event_source/devices/kprobe/type");
    struct perf_event_attr attr = {
        .type = type ? g_ascii_strtoull(type, NULL, 10) : 0,
        .size = sizeof attr,
        .kprobe_func = (guintptr)function,
    };
    int probe = type ? (int)syscall(SYS_perf_event_open, &attr, -1, tm_perf_rings_cpu(rings, 0), -1,
                                    PERF_FLAG_FD_CLOEXEC)
                     : -1;

    return tm_perf_rings_hold(rings, probe) && ioctl(probe, PERF_EVENT_IOC_SET_BPF, program) == 0;
}

/* A BPF map from each processor to the event that writes to its ring. */
static int map_outputs(TmPerfRings *rings, guint32 source)
{
    union bpf_attr attr;

    memset(&attr, 0, sizeof attr);
    attr.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY;
    attr.key_size = attr.value_size = sizeof(int);
    attr.max_entries = sysconf(_SC_NPROCESSORS_CONF);

    int map = call_bpf(BPF_MAP_CREATE, &attr);
    if (!tm_perf_rings_hold(rings, map))
        return -1;
    for (int ring = 0, cpu; (cpu = tm_perf_rings_cpu(rings, ring)) >= 0; ring++) {
        int event = tm_perf_rings_event(rings, source, cpu);

        memset(&attr, 0, sizeof attr);
        attr.map_fd = map;
        attr.key = (guintptr)&cpu;
        attr.value = (guintptr)&event;
        if (call_bpf(BPF_MAP_UPDATE_ELEM, &attr) != 0)
            return -1;
    }
    return map;
}

gboolean tm_hidden_frees_watch(TmPerfRings *rings, guint32 source, GError **error)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_BPF_OUTPUT,
        .sample_type = PERF_SAMPLE_RAW,
    };

    if (!tm_perf_rings_add(rings, attr, -1, source, error))
        return FALSE;

    int outputs = map_outputs(rings, source);
    return (outputs >= 0 &&
            attach(rings, TM_KFREE_RCU_FUNCTION, load_program(write_rcu_program, outputs)) &&
            attach(rings, "kmem_cache_free_bulk", load_program(write_bulk_program, outputs))) ||
           tm_fail(error, TM_ERROR_FAILED, "%s", g_strerror(errno));
}
