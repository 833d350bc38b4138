# For a profiler: which function was running at the instant that a timer's signal arrived.
#
# Python's handlers run only at the next loop edge or call, by when a function that has neither has returned.

cdef extern from "Python.h":
    ctypedef void (*SignalHandler "PyOS_sighandler_t")(int) noexcept
    SignalHandler set_signal_handler "PyOS_setsig"(int, SignalHandler)
    int schedule_python_handler "PyErr_SetInterruptEx"(int)
    unsigned long thread_identity "PyThread_get_thread_ident"()

cdef GuestThread* sampled_thread = NULL
cdef unsigned long sampled_identity = 0
cdef void* sampled_code = NULL


cdef void note_running_code(int number) noexcept:
    global sampled_code
    # Another thread's frames could be freed under this one.
    cdef Frame* entry = <Frame*>sampled_thread.entry if thread_identity() == sampled_identity else NULL
    sampled_code = NULL if entry == NULL or entry.innermost == NULL else <void*>entry.innermost.body.code
    schedule_python_handler(number)


def sample_at_signal(int number, /) -> None:
    """Have a signal that has a Python handler first note what this thread is running, until another is set."""
    global sampled_thread, sampled_identity
    sampled_thread, sampled_identity = &fs_guest_thread, thread_identity()
    set_signal_handler(number, note_running_code)


def last_sample() -> int:
    """The id of the code that was running at the last such signal, which may since have been freed; or 0."""
    return <size_t>sampled_code
