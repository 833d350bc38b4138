/* What the interpreter needs and Cython cannot say: thread-local state, checked arithmetic, threaded
 * dispatch, attributes of functions and a cheap clock. */
#ifndef FASTSITE_MACHINE_H
#define FASTSITE_MACHINE_H

#include <time.h>

#include "threads.h"

typedef struct {
    void *entry;            /* the first frame of the innermost run of the interpreter */
    volatile int limited;   /* whether a limit is in force; another thread sets it, to cancel */
    int tracing;            /* whether a trace hook is running */
    int64_t steps;          /* counted only while limited */
    int64_t last_step;
    double deadline;
    const char *exceeded;   /* the name of the limit that has been reached, or NULL */
    int releasing;          /* how many releases of an object enclose this point */
    PyObject *postponed;    /* a list of the objects that were nested too deeply to release, or NULL */
    int64_t countdown;      /* the steps until the next sample of heat */
    int sample_steps;       /* what the countdown started from */
    int single_steps;       /* how many more steps are taken one by one */
    uint32_t dice;
    double sampled_at;
    double busy_until;      /* when it may next give way to the compiler's thread */
    uintptr_t stack_bottom; /* machine code leaves alone so many bytes of C stack above this address */
    uintptr_t stack_reserve;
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

/* Threaded dispatch, where the compiler has labels as values. Each case of the loop's switch begins with fs_case, which
 * records its own address the first time that the switch reaches it. From then on fs_go_to_case jumps straight there,
 * and the compiler copies that jump to the end of every case. */
#if defined(__GNUC__) || defined(__clang__)
static void *fs_cases[256];
#define fs_prepare_cases() for (int fs_i = 0; fs_i < 256; fs_i++) fs_cases[fs_i] = &&fs_first_time
#define fs_go_to_case(handler) goto *fs_cases[handler]
#define fs_switch() fs_first_time:
#define FS_CASE_AT(handler, line) fs_cases[handler] = &&fs_case_##line; fs_case_##line:
#define FS_CASE_ON(handler, line) FS_CASE_AT(handler, line)
#define fs_case(handler) FS_CASE_ON(handler, __LINE__)
/* The compiler's own limits on inlining would leave calls in the hottest cases. */
#define FS_FLATTEN __attribute__((flatten))
#else
#define fs_prepare_cases() ((void)0)
#define fs_go_to_case(handler) ((void)0)
#define fs_switch() ((void)0)
#define fs_case(handler) ((void)0)
#define FS_FLATTEN
#endif

/* Keeps a well-predicted branch from becoming a conditional move, for which all later instructions would wait. */
#if defined(__GNUC__) || defined(__clang__)
#define fs_keep_branch() __asm__ volatile("")

/* Gives `pointer`. If the guess is right, what follows need not wait for the chain of loads that found it. */
static inline void *fs_as_guessed(void *pointer, void *guess) {
    void *twin = guess;
    __asm__("" : "+r"(twin));
    if (pointer == guess) return twin;
    fs_keep_branch();
    return pointer;
}
#else
#define fs_as_guessed(pointer, guess) (pointer)
#define fs_keep_branch() ((void)0)
#endif

/* GCC would merge the ends of similar cases, and with them the jumps that the processor predicts separately. */
#if defined(__GNUC__) && !defined(__clang__)
#define FS_KEEP_JUMPS_APART \
    __attribute__((optimize("no-crossjumping", "no-gcse", "no-tree-tail-merge", "no-tree-slp-vectorize")))
#else
#define FS_KEEP_JUMPS_APART
#endif

/* Cython has no syntax for attributes, so these functions of the interpreter get theirs here. */
typedef struct Machine Machine;
typedef struct Frame Frame;
typedef struct Instruction Instruction;
typedef struct Body Body;
typedef struct Sink Sink;
typedef struct Occasion Occasion;
static FS_FLATTEN FS_KEEP_JUMPS_APART Py_NO_INLINE void fs_interpret(Machine *, Instruction *);
static FS_FLATTEN PyObject *fs_call_compiled(PyObject *, PyObject *const *, size_t, PyObject *);
static FS_FLATTEN Py_NO_INLINE PyObject *fs_call_in_frame(PyObject *, PyObject *const *, size_t, PyObject *);
static FS_FLATTEN Py_NO_INLINE Instruction *fs_perform(Machine *, Frame *, Instruction *);
static FS_FLATTEN Py_NO_INLINE Frame *fs_enter_site_target(Machine *, Frame *, Instruction *);
static FS_FLATTEN Py_NO_INLINE Instruction *fs_call_host(Frame *, Instruction *, int);
static FS_FLATTEN Py_NO_INLINE Instruction *fs_call_host_method(Frame *, Instruction *, PyObject *, PyObject *);
static FS_FLATTEN PyObject *fs_dispatched_target(PyObject *, uint64_t *, int);
static FS_FLATTEN Py_NO_INLINE Frame *fs_enter_any(Machine *, Frame *, Instruction *, int);
static FS_FLATTEN Py_NO_INLINE Instruction *fs_finish_constructor(Machine *, Frame *, uint64_t);
static FS_FLATTEN Py_NO_INLINE Instruction *fs_operate_directly(Machine *, Frame *, Instruction *);
static FS_FLATTEN Py_NO_INLINE Instruction *fs_use_slice(Frame *, Instruction *);
static FS_FLATTEN Py_NO_INLINE PyObject *fs_resume_frame(PyObject *, PyObject *, PyObject *, Occasion *, int *);
static Py_NO_INLINE int fs_pour(Sink *, PyObject *);
static Py_NO_INLINE Instruction *fs_unwind(Machine *);
static Py_NO_INLINE Instruction *fs_run_native(Machine *);
static Py_NO_INLINE void fs_visit_first(Frame *, Instruction *);
static Py_NO_INLINE Frame *fs_allocate_frame(Body *);
static Py_NO_INLINE PyObject *fs_box_in_place(Frame *, int32_t);
static Py_NO_INLINE int fs_take_boxed_argument(Frame *, int32_t *, int, Frame *);
static Py_NO_INLINE Frame *fs_enter_carefully(Machine *, PyObject *, PyObject *const *, Py_ssize_t, PyObject *);
static Py_NO_INLINE PyObject *fs_end_unusual_run(Machine *);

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

static void fs_sleep_while_positive(volatile double *amount, double most_seconds) {
    double end = fs_seconds(0) + most_seconds;
    while (*amount > 0 && fs_seconds(0) < end) {
#ifdef _WIN32
        Sleep(1);
#else
        struct timespec nap = {0, 50000};
        nanosleep(&nap, NULL);
#endif
    }
}

#endif
