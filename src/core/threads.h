/* Lock-free reading of tables that other threads change. With a GIL all of it compiles to nothing.
 *
 * Code between a begin and its end must not run Python code, release an object or block. In return a reader may
 * borrow whatever it finds. A writer unlinks inside its section and releases afterwards, since fs_end_write waits
 * for the readers that could still see the old state. No section spans a safe point, so none is open during a
 * collection or a fork. */
#ifndef FASTSITE_THREADS_H
#define FASTSITE_THREADS_H

#include <Python.h>
#include <stdint.h>

#ifdef _MSC_VER
#define FS_THREAD_LOCAL __declspec(thread)
#else
#define FS_THREAD_LOCAL __thread
#endif

#ifdef Py_GIL_DISABLED

#ifdef _WIN32
#include <windows.h>
#define fs_yield() SwitchToThread()
#else
#include <sched.h>
#define fs_yield() sched_yield()
#endif

/* Each thread counts its open sections on a cache line of its own; past FS_STRIPES threads they share. */
#define FS_STRIPES 256
static struct { int readers; char padding[124]; } fs_stripes[FS_STRIPES];
static unsigned int fs_stripes_given;
static int fs_writing;
static FS_THREAD_LOCAL struct { int *readers; int countdown; } fs_thread;

static inline int *fs_begin_read(void) {
    int *readers = fs_thread.readers;
    if (readers == NULL)
        readers = fs_thread.readers = &fs_stripes[_Py_atomic_add_uint(&fs_stripes_given, 1) % FS_STRIPES].readers;
    _Py_atomic_add_int(readers, 1);
    return readers;
}

static inline void fs_end_read(int *readers) { _Py_atomic_add_int(readers, -1); }

static inline int fs_try_write(void) {
    int idle = 0;
    return _Py_atomic_compare_exchange_int(&fs_writing, &idle, 1);
}

static inline void fs_begin_write(void) {
    while (!fs_try_write()) fs_yield();
}

/* Ends a section that unlinked nothing. A reader may call it. */
static inline void fs_end_reorder(void) { _Py_atomic_store_int(&fs_writing, 0); }

static inline void fs_end_write(void) {
    fs_end_reorder();
    unsigned int given = _Py_atomic_load_uint(&fs_stripes_given);
    for (unsigned int i = 0; i < given && i < FS_STRIPES; i++)
        while (_Py_atomic_load_int(&fs_stripes[i].readers)) fs_yield();
}

#define fs_load(place) _Py_atomic_load_ptr(place)
#define fs_store(place, value) _Py_atomic_store_ptr(place, value)
#define fs_load_word(place) _Py_atomic_load_uint64(place)
#define fs_store_word(place, value) _Py_atomic_store_uint64(place, value)
#define fs_add_word(place, amount) (_Py_atomic_add_uint64(place, amount) + (amount))

/* A countdown in a shared object would bounce between cores, so each thread has one for all objects. */
#define fs_countdown(own) (&fs_thread.countdown)

#else

#define fs_begin_read() ((int *)NULL)
#define fs_end_read(readers) ((void)(readers))
#define fs_try_write() 1
#define fs_begin_write() ((void)0)
#define fs_end_reorder() ((void)0)
#define fs_end_write() ((void)0)
#define fs_load(place) (*(void **)(place))
#define fs_store(place, value) (*(void **)(place) = (value))
#define fs_load_word(place) (*(place))
#define fs_store_word(place, value) (*(place) = (value))
#define fs_add_word(place, amount) (*(place) += (amount))
#define fs_countdown(own) (own)

#endif
#endif
