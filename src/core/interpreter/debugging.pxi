# What debuggers see: snapshots of frames, the guest stack and trace events.

cdef bytes visible_registers(Code code, int source):
    """Temporaries are left out: one may hold the exception whose traceback is about to hold these values."""
    cdef int number
    found = code.visible[source]
    if found is None:
        found, place = b"", code.places[source]
        local = None if place is None else place[2]
        while local is not None:
            number = local.register >> 1
            if local.storage != "closure" and not (<str?>local.name).startswith("."):
                if not -code.body.fixed_count <= number < code.body.object_count:
                    raise ValueError(f"there is no register {number}")
                found += (<char*>&number)[:sizeof(int)]
            local = local.previous
        code.visible[source] = found
    return <bytes>found


cdef inline list room_for(bytes numbers):
    return [None] * (len(numbers) // sizeof(int))


cdef int read_registers(Frame* frame, bytes numbers, list values) except -1:
    """This changes nothing in the frame, and starts no collection."""
    cdef Py_ssize_t i
    for i in range(len(values)):
        values[i] = value_of_register(frame, (<int*><char*>numbers)[i])
    return 0


cdef dict by_register(bytes numbers, list values):
    return {(<int*><char*>numbers)[i]: values[i] for i in range(len(values)) if values[i] is not NO_VALUE}


cdef object value_of_register(Frame* frame, int number):
    cdef Scalar content = scalar_at(frame, offset_of_register(number))[0]
    if number < 0:
        return <object>content.f if (<Code>frame.body.code).kinds[-number - 1] == c'F' else <object>content.i
    if is_pointer(content.u):
        return <object>pointer_in(content.u)
    if read_float(content.u, &content.f):
        return content.f
    return NO_VALUE if content.u == UNSET else <object>(content.i >> 2)


cdef object snapshot_frame(Frame* frame):
    numbers = visible_registers(<Code>frame.body.code, place_of(frame).source)
    values = room_for(numbers)
    read_registers(frame, numbers, values)
    return ask_code(frame, "snapshot", (<object>frame.function, by_register(numbers, values)))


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
    return describe_stack(True)


def running_codes() -> list:
    """The codes of the same functions, which are cheap enough for a profiler to sample."""
    return describe_stack(False)


cdef list describe_stack(bint in_full):
    cdef Frame* entry = <Frame*>fs_guest_thread.entry
    cdef Frame* frame
    frames = []
    while entry != NULL:
        frame = entry.innermost
        while frame != NULL:
            frames.append(snapshot_frame(frame) if in_full else <object>frame.body.code)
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
