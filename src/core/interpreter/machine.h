/* What the interpreter needs and Cython cannot say: thread-local state, checked arithmetic and a cheap clock. */
#ifndef FASTSITE_MACHINE_H
#define FASTSITE_MACHINE_H

#include <time.h>

#include "threads.h"

typedef struct {
    void *entry;            /* the first frame of the innermost run of the interpreter */
    int limited;            /* whether a limit is in force */
    int tracing;            /* whether a trace hook is running */
    int64_t steps;          /* counted only while limited */
    int64_t last_step;
    double deadline;
    const char *exceeded;   /* the name of the limit that has been reached, or NULL */
    int releasing;          /* how many releases of an object enclose this point */
    PyObject *postponed;    /* a list of the objects that were nested too deeply to release, or NULL */
} GuestThread;

static FS_THREAD_LOCAL GuestThread fs_guest_thread;

/* Each of these stores the wrapped result and returns whether it overflowed. */
#if defined(__GNUC__) || defined(__clang__)
#define fs_add_overflows __builtin_add_overflow
#define fs_sub_overflows __builtin_sub_overflow
#define fs_mul_overflows __builtin_mul_overflow
#define fs_unreachable() __builtin_unreachable()
#else
static inline int fs_add_overflows(int64_t a, int64_t b, int64_t *out) {
    *out = (int64_t)((uint64_t)a + (uint64_t)b);
    return ((a ^ *out) & (b ^ *out)) < 0;
}

static inline int fs_sub_overflows(int64_t a, int64_t b, int64_t *out) {
    *out = (int64_t)((uint64_t)a - (uint64_t)b);
    return ((a ^ b) & (a ^ *out)) < 0;
}

static inline int fs_mul_overflows(int64_t a, int64_t b, int64_t *out) {
    *out = (int64_t)((uint64_t)a * (uint64_t)b);
    return a == -1 ? b == INT64_MIN : a != 0 && *out / a != b;
}

#define fs_unreachable() __assume(0)
#endif

/* Seconds on a steady clock. The rough reading is cheaper, and is never ahead of the exact one. */
static inline double fs_seconds(int rough) {
#ifdef _WIN32
    return GetTickCount64() * 1e-3;
#else
    struct timespec now;
#ifdef CLOCK_MONOTONIC_COARSE
    clock_gettime(rough ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    return now.tv_sec + now.tv_nsec * 1e-9;
#endif
}

#endif
