/* Turns an overflow of the C stack into a RecursionError.
 *
 * Py_EnterRecursiveCall only counts: it protects nothing on 3.11 with a raised recursion limit, nor in a thread with
 * a small stack on 3.12 and 3.13. So this looks at the stack's address. */
#ifndef FASTSITE_STACK_H
#define FASTSITE_STACK_H

#include "threads.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif

#define FS_NEARBY 2048
#define FS_LEAST_MARGIN (16 * 1024)
#define FS_MOST_MARGIN (256 * 1024)

/* The lowest `margin` bytes of the thread's stack, from `bottom` up, are kept for raising the error. */
static FS_THREAD_LOCAL struct { uintptr_t bottom, margin; } fs_stack;

/* Thread-local storage costs a call in a shared library, so the address that last passed is remembered here, less
 * FS_NEARBY. Whichever thread left it, it lets through only addresses nearby, and the margin is larger than that. */
static uintptr_t fs_safe_from;

static void fs_measure_stack(void) {
    uintptr_t bottom = 0;
    size_t size = 0;
#if defined(_WIN32)
    ULONG_PTR low, high;
    GetCurrentThreadStackLimits(&low, &high);
    bottom = low, size = high - low;
#elif defined(__APPLE__)
    size = pthread_get_stacksize_np(pthread_self());
    bottom = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - size;
#else
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&bottom, &size);
        pthread_attr_destroy(&attributes);
    }
#endif
    fs_stack.bottom = bottom;
    fs_stack.margin = Py_MAX(FS_LEAST_MARGIN, Py_MIN(size / 4, FS_MOST_MARGIN));
}

static Py_NO_INLINE int fs_address_is_low(uintptr_t here) {
    if (fs_stack.margin == 0) fs_measure_stack();
    /* Unsigned, so that a stack which is not the thread's own, such as a fiber's, passes. */
    if (here - fs_stack.bottom < fs_stack.margin) return 1;
#ifndef Py_GIL_DISABLED
    fs_safe_from = here - FS_NEARBY;
#endif
    return 0;
}

#ifdef _MSC_VER
#define fs_stack_address() ((uintptr_t)_AddressOfReturnAddress())
#else
#define fs_stack_address() ((uintptr_t)__builtin_frame_address(0))
#endif

static inline size_t fs_stack_room(void) {
    if (fs_stack.margin == 0) fs_measure_stack();
    return fs_stack_address() - fs_stack.bottom;
}

#define fs_is_near_safe_address() (fs_stack_address() - fs_safe_from < 2 * FS_NEARBY)
#define fs_stack_is_low() (!fs_is_near_safe_address() && fs_address_is_low(fs_stack_address()))

/* For a hot path that would rather take its slow way out than make a call. */
#ifdef Py_GIL_DISABLED
#define fs_stack_is_surely_fine() (!fs_stack_is_low())
#else
#define fs_stack_is_surely_fine() fs_is_near_safe_address()
#endif

static Py_NO_INLINE PyObject *fs_raise_stack_overflow(void) {
    PyErr_SetString(PyExc_RecursionError, "maximum recursion depth exceeded: the C stack is full");
    return NULL;
}

#endif
