# Sending down a chain of `yield from` or `await`.
#
# A generator that only passes the value on is not run. It is marked as running, and put on the thread's stacks of
# frames and of exceptions, so the one at the end of the chain sees no difference.

ctypedef PyObject* (*Sender)(PyObject*, PyObject*, Occasion*, bint*) noexcept


cdef inline bint only_passes_on(Machine* machine, PyObject* resumable) noexcept:
    """Under a limit each resumption is a step to count, and without a GIL it needs a lock."""
    if FS_FREE_THREADED or (<Resumable>resumable).inner == NULL or (<Resumable>resumable).frame == NULL:
        return False
    return not (<Resumable>resumable).running and machine.frames_left[0] > 0 and not machine.thread.limited


cdef inline Frame* pass_through(Machine* machine, PyObject* resumable, Frame* sender) noexcept:
    cdef Frame* frame = (<Resumable>resumable).frame
    cdef ExceptionState* handling = &(<Resumable>resumable).handling
    (<Resumable>resumable).running, (<Resumable>resumable).frame = True, NULL
    handling.previous_item, machine.state.exc_info = machine.state.exc_info, handling
    push_entry(machine.thread, frame, sender)
    machine.frames_left[0] -= 1
    return frame


cdef inline void pass_back(Machine* machine, PyObject* resumable, Frame* frame) noexcept:
    """Undoes `pass_through`, but leaves the frame claimed."""
    machine.frames_left[0] += 1
    pop_entry(machine.thread, frame)
    machine.state.exc_info = (<Resumable>resumable).handling.previous_item
    (<Resumable>resumable).frame = frame


cdef PyObject* relay(Machine* machine, PyObject* resumable, PyObject* sent, bint* finished) except NULL:
    """`send_to_resumable`, for the entry frame of a run."""
    cdef Occasion occasion = Occasion(machine, machine.entry, NULL, False)
    cdef PyObject* waiting = NULL
    cdef Frame* frame
    while only_passes_on(machine, resumable):
        occasion.sender = pass_through(machine, resumable, occasion.sender)
        (<Resumable>resumable).delegator, waiting = waiting, resumable
        resumable = (<Resumable>resumable).inner
    cdef PyObject* result = (<Sender>send_to_resumable)(resumable, sent, &occasion, finished)
    occasion.ends_delegate = True
    while waiting != NULL:
        resumable, frame, waiting = waiting, (<Resumable>waiting).home, (<Resumable>waiting).delegator
        occasion.sender = frame.sender
        pass_back(machine, resumable, frame)
        if unlikely(result == NULL or finished[0]):
            result = (<Resumer>run_claimed)(resumable, result, NULL, &occasion, finished)
        elif frame.shown != NULL:
            hide_frame(frame)
        unclaim_frame(resumable)
    return result
