# What debuggers see: snapshots of frames, the guest stack and trace events.

cdef tuple state_of(Frame* frame, dict registers):
    """The place, the function, and the values of the registers by number, put in a dict that was made before.

    This changes nothing in the frame, and starts no collection until it has read it all.
    """
    cdef Body* body = frame.body
    cdef Code code = <Code>body.code
    cdef int number
    cdef Word word
    cdef double real = 0
    place, function = code.places[place_of(frame).source], <object>frame.function
    for number in range(body.object_count):
        word = object_registers(frame)[number]
        if is_pointer(word):
            registers[number] = <object>pointer_in(word)
        elif read_float(word, &real):
            registers[number] = real
        elif word != UNSET:
            registers[number] = <int64_t>word >> 2
    for number in range(-body.fixed_count, 0):
        if code.kinds[-number - 1] == c'I':
            registers[number] = scalar_at(frame, offset_of_register(number)).i
        elif code.kinds[-number - 1] == c'F':
            registers[number] = scalar_at(frame, offset_of_register(number)).f
    return place, function, registers


cdef object snapshot_frame(Frame* frame):
    return ask_code(frame, "snapshot", state_of(frame, {})[1:])


cdef bint is_running_here(Frame* wanted) noexcept:
    """Whether a frame, which may have been freed, is on this thread's guest stack."""
    cdef Frame* entry = <Frame*>fs_guest_thread.entry
    cdef Frame* frame = NULL
    while entry != NULL and frame != wanted:
        frame = entry.innermost
        while frame != NULL and frame != wanted:
            frame = frame.caller
        entry = entry.outer_entry
    return frame == wanted


def guest_stack() -> list:
    """The compiled functions that are running in this thread, outermost first, as `GuestFrame`s."""
    cdef Frame* entry = <Frame*>fs_guest_thread.entry
    cdef Frame* frame
    frames = []
    while entry != NULL:
        frame = entry.innermost
        while frame != NULL:
            frames.append(snapshot_frame(frame))
            frame = frame.caller
        entry = entry.outer_entry
    frames.reverse()
    return frames


cdef int call_trace_hook(Frame* frame, object event, object argument) except -1:
    if fs_guest_thread.tracing:
        return 0
    fs_guest_thread.tracing = True
    try:
        (<Code>frame.body.code).trace(event, snapshot_frame(frame), argument)
    finally:
        fs_guest_thread.tracing = False
    return 0


cdef Instruction* do_trace(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    call_trace_hook(frame, <object>object_at(frame, pc.b), <object>object_at(frame, pc.c))
    drop_operands(frame, pc)
    return pc + 1


cdef void trace_unwinding(Frame* frame, str event) noexcept:
    """An error in the hook takes the place of the one being raised."""
    error = take_error()
    try:
        call_trace_hook(frame, event, error if event == "exception" else None)
    except BaseException as replacement:
        if replacement is not error:
            replacement.__context__ = error
        error = replacement
    fs_restore_error(new_ref(<PyObject*>error))
