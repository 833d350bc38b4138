# How tiering learns where the interpreter's time goes.
#
# Each interpreted step, a call or a loop edge, lowers a countdown of its thread. When that runs out, the time since the
# last such sample goes to the function that is taking the step. There is no timer, so no thread and no signal.

cdef enum:
    # The countdown starts at random between one and two times this, so as not to fall in with a loop's rhythm.
    LEAST_STEPS_PER_SAMPLE = 512
    # Steps are taken one by one until so many have passed with none in a function that counts its own.
    STEPS_AFTER_COUNTING = 1000
    COMPILER_FRAMES = 400

# Time beyond this went to the host, which compiling the guest would not save.
cdef double MOST_SECONDS_PER_STEP = 500e-9
cdef double heat_of_all_code = 0


cdef inline bint must_pause(Machine* machine) noexcept:
    """What the interpreter asks at each step. If so, it goes the slow way, which calls `note_step`."""
    machine.thread.countdown -= 1
    return unlikely(machine.thread.countdown < 0) or needs_attention(machine)


cdef inline int note_step(Code code, bint is_call) except -1:
    if unlikely(fs_guest_thread.countdown < 0 or code.is_counting):
        return count_step(code, is_call) if code.is_counting else take_sample(code, is_call)
    return 0


cdef int take_sample(Code code, bint is_call) except -1:
    global heat_of_all_code
    cdef GuestThread* thread = &fs_guest_thread
    if thread.single_steps > 0:
        thread.single_steps, thread.countdown = thread.single_steps - 1, 0
        return 0
    cdef double now = fs_seconds(False)
    cdef double heat = min(now - thread.sampled_at, thread.sample_steps * MOST_SECONDS_PER_STEP)
    code.sampled_steps += thread.sample_steps
    code.sampled_calls += thread.sample_steps * is_call
    heat_of_all_code += heat
    thread.dice = thread.dice * 1664525U + 1013904223U
    thread.countdown = thread.sample_steps = LEAST_STEPS_PER_SAMPLE + (thread.dice >> 16) % LEAST_STEPS_PER_SAMPLE
    thread.sampled_at = now
    if is_call and thread.entry != NULL:
        # The time between steps is as likely the caller's, and compiling that may inline the callee and so save both.
        add_heat(<Code>(<Frame*>thread.entry).innermost.body.code, heat)
        heat /= 2
    if thread.entry != NULL and (<Code>(<Frame*>thread.entry).innermost.body.code).sample is not None:
        note_scope(<Function>(<Frame*>thread.entry).innermost.function)  # its first scope may have gone
    add_heat(code, heat)
    give_way()
    return 0


cdef int add_heat(Code code, double heat) except -1:
    code.heat += heat
    if 0 < code.watched_heat <= code.heat:
        code.watched_heat = 0
        tell_code(code, "warmed")
    return 0


cdef int count_step(Code code, bint is_call) except -1:
    cdef GuestThread* thread = &fs_guest_thread
    cdef int64_t* left = &code.calls_left if is_call else &code.iterations_left
    thread.single_steps, thread.countdown, thread.sample_steps = STEPS_AFTER_COUNTING, 0, 0
    left[0] -= 1
    if left[0] < 0:
        set_counting(code, False)
        tell_code(code, "counted")
    return 0


cdef void set_counting(Code code, bint is_counting) noexcept:
    """No call of a function without a plain arity goes the quick way, so each is seen."""
    code.is_counting = is_counting
    code.body.frameless_runs = 0
    cdef bint is_plain = not (is_counting or code.keyword_only or code.has_star or code.has_double_star)
    code.body.plain_arity = code.positional if is_plain else -1


cdef int tell_code(Code code, str event) except -1:
    cdef int* frames_left = fs_frames_left(fs_thread_state())
    frames_left[0] += COMPILER_FRAMES
    try:
        getattr(code, event)()
    except BaseException as error:
        # Such as Ctrl-C, which must look as it does at any other step.
        if not isinstance(error, Exception):
            error.__traceback__ = None
        reraise_exception(error)
    finally:
        frames_left[0] -= COMPILER_FRAMES
    return 0


def total_heat() -> float:
    """The seconds that all functions have spent in the interpreter, as far as samples show."""
    return heat_of_all_code


def stack_room() -> int:
    """The bytes of C stack that this thread has left."""
    return fs_stack_room()


# The compiler's thread lets go of the GIL hundreds of times, for files and for calls of LLVM, and a busy guest would
# keep it for a whole switch interval each time. So guests stand back while that thread has Python code to run: for no
# longer in all than it has asked, and each for at most half of its time.

cdef double LONGEST_PAUSE = 0.005
cdef double seconds_to_give = 0
cdef double seconds_given = 0


def claim_right_of_way(double seconds, /) -> float:
    """Ask guests to leave the GIL alone for so long. Returns what is left of the last claim."""
    global seconds_to_give
    left, seconds_to_give = max(seconds_to_give, 0.0), 0.0 if FS_FREE_THREADED else seconds
    return left


def total_pause() -> float:
    """The seconds that guests have stood back."""
    return seconds_given


cdef inline void give_way() noexcept:
    if unlikely(seconds_to_give > 0):
        stand_back(&fs_guest_thread)


cdef void stand_back(GuestThread* thread) noexcept:
    global seconds_to_give, seconds_given
    cdef double start = fs_seconds(False)
    if start < thread.busy_until:
        return
    with nogil:
        fs_sleep_while_positive(&seconds_to_give, min(seconds_to_give, LONGEST_PAUSE))
    cdef double paused = fs_seconds(False) - start
    seconds_to_give -= paused
    seconds_given += paused
    thread.busy_until = start + 2 * paused
    thread.sampled_at += paused


@cython.final
@cython.no_gc
cdef class Lifeline:
    """An object that the collector does not know of, so weak references to it last until it is really freed."""

    cdef object __weakref__
