/* A file of counters, by hash of stack. libunwind-oracle.c counts up and compare-stacks.c down. */
#pragma once

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define TALLY_BITS 24
#define TALLY_SIZE (sizeof(int) << TALLY_BITS)

static inline atomic_int *tally_open(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    void *tally = fd < 0 || ftruncate(fd, TALLY_SIZE) != 0
                      ? MAP_FAILED
                      : mmap(NULL, TALLY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    close(fd);
    return tally == MAP_FAILED ? NULL : tally;
}

/* Frames come outermost first. The place within a page is the same wherever a module is loaded. */
static inline uint64_t tally_hash(uint64_t callers, uint64_t address)
{
    return ((callers ^ callers >> 29) + address % 4096 + 1) * 0x9e3779b97f4a7c15;
}

static inline atomic_int *tally_counter(atomic_int *tally, uint64_t hash)
{
    return &tally[hash >> (64 - TALLY_BITS)];
}
