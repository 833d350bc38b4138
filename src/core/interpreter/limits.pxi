# Stopping compiled code, at a loop edge or a call: for a signal, for another thread, or at a limit.

LimitExceeded = type("LimitExceeded", (BaseException,), {
    "__module__": "fastsite",
    "__doc__": "Compiled code reached a limit set by `limits`. Like KeyboardInterrupt, this is not an Exception.",
})
Cancelled = type("Cancelled", (LimitExceeded,), {
    "__module__": "fastsite",
    "__doc__": "Compiled code was stopped through a `Cancellation`.",
})

# A cancelled thread has a last step that it is always past.
cdef enum:
    CANCELLED_STEP = -1

# Made with the operation table.
cdef object empty_function


cdef inline bint needs_attention(Machine* machine) noexcept:
    return fs_is_interrupted(machine.breaker) | machine.thread.limited


cdef int serve_interpreter() except -1:
    """Lets CPython run signal handlers, collect garbage and switch threads, as it does on entering any function."""
    cdef int* frames_left = lend_frames()
    try:
        empty_function()
        give_way()
    except BaseException as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        reraise_exception(error)
    finally:
        frames_left[0] -= LENT_FRAMES
    return 0


cdef int raise_limit_exceeded(GuestThread* thread) except -1:
    if thread.last_step == CANCELLED_STEP:
        raise Cancelled("the run was cancelled")
    raise LimitExceeded(f"the limit on {thread.exceeded.decode('ascii')} was reached")


cdef inline int check_limits(GuestThread* thread) except -1:
    if thread.steps > thread.last_step:
        thread.exceeded = b"steps"
    elif thread.deadline != INFINITY and fs_seconds(True) >= thread.deadline:
        thread.exceeded = b"time"
    return 0 if thread.exceeded == NULL else raise_limit_exceeded(thread)


cdef int take_step(Machine* machine) except -1:
    """A step is a loop edge, or a call or resumption of a compiled function."""
    if fs_is_interrupted(machine.breaker):
        serve_interpreter()
    if machine.thread.limited:
        machine.thread.steps += 1
        check_limits(machine.thread)
    return 0


cdef int check_before_host_call(Machine* machine) except -1:
    if fs_is_interrupted(machine.breaker):
        serve_interpreter()
    # While a limit unwinds the guest, its `finally` blocks may still call the host, to release what they hold.
    if machine.thread.limited and not (machine.thread.exceeded != NULL and is_handling_limit(machine.state.exc_info)):
        check_limits(machine.thread)
    return 0


cdef bint is_handling_limit(ExceptionState* state) except -1:
    while state != NULL:
        if state.exc_value != NULL and isinstance(<object>state.exc_value, (LimitExceeded, GeneratorExit)):
            return True
        state = state.previous_item
    return False


cdef Instruction* do_loop(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    take_step(machine)
    note_step(<Code>frame.body.code, False)
    return in_best_tier(frame, jump_target(pc))


cdef PyObject* enforce_limit(Machine* machine) except NULL:
    """Whatever a guest did about its limit, the run ends in that error."""
    if machine.result == NULL and error_matches(<PyObject*>LimitExceeded):
        return NULL
    clear_error()
    xdecref(machine.result)
    raise_limit_exceeded(machine.thread)


def read_meters() -> tuple[int, float]:
    """This thread's count of steps, and the clock that deadlines use."""
    return fs_guest_thread.steps, fs_seconds(False)


@cython.final
@cython.internal
cdef class ThreadLimits:
    """The limits of one thread, which another may cut short. It must be closed before its thread ends."""

    cdef GuestThread* thread

    def set(self, last_step: int | None, deadline: float | None, /) -> None:
        """Replace the limits, which are given as readings of `read_meters`. Only the thread itself may."""
        cdef int64_t step = INT64_MAX if last_step is None else min(last_step, INT64_MAX)
        cdef double time = INFINITY if deadline is None else deadline
        with cython.critical_section(self):
            if self.thread != NULL:
                self.thread.last_step, self.thread.deadline, self.thread.exceeded = step, time, NULL
                mark_limited(self.thread, last_step is not None or deadline is not None)

    def cancel(self) -> None:
        with cython.critical_section(self):
            if self.thread != NULL:
                self.thread.last_step = CANCELLED_STEP
                # A thread that was not limited has no deadline yet.
                if not self.thread.limited:
                    self.thread.deadline = INFINITY
                mark_limited(self.thread, True)

    def close(self) -> None:
        with cython.critical_section(self):
            if self.thread != NULL:
                self.thread.exceeded = NULL
                mark_limited(self.thread, False)
            self.thread = NULL


cdef inline void mark_limited(GuestThread* thread, bint limited) noexcept:
    fs_add_word(&limited_threads, limited - thread.limited)
    thread.limited = limited


def open_limits() -> object:
    """The `ThreadLimits` of this thread."""
    cdef ThreadLimits limits = ThreadLimits.__new__(ThreadLimits)
    limits.thread = &fs_guest_thread
    return limits
