# Raising, catching and unwinding, and the guest's entries in a traceback.

cdef extern from "Python.h":
    ctypedef struct PythonFrame "PyFrameObject"
    ctypedef struct PythonCode "PyCodeObject"
    object new_python_frame "(PyObject *)(PyFrame_New)"(ThreadState*, PythonCode*, object globals, PyObject* locals)
    int push_traceback_entry "(PyTraceBack_Here)"(PythonFrame*)  # a failure chains MemoryError to the error
    PyObject* traceback_of "PyException_GetTraceback"(object)
    int set_traceback "PyException_SetTraceback"(object, PyObject*) except -1
    object python_frame_globals "PyFrame_GetGlobals"(PythonFrame*)

    ctypedef struct TracebackEntry "PyTracebackObject":
        TracebackEntry* tb_next
        PythonFrame* tb_frame

    bint is_exception_class "PyExceptionClass_Check"(object)
    bint exception_matches "PyErr_GivenExceptionMatches"(object, object)

cdef str HELPERS_MARK = "__guest_helpers__"


cdef int raise_unset(Frame* frame, int number, bint in_closure) except -1:
    raise ask_code(frame, "unset_error", (number, in_closure))


cdef int raise_exception(object error) except -1:
    raise error


cdef int raise_exception_from(object error, object cause) except -1:
    if is_exception_class(cause):
        cls, cause = cause, cause()
        if not is_exception(<PyObject*>cause):
            raise TypeError(f"calling {cls!r} should have returned an instance of BaseException, not {type(cause)!r}")
    raise error from cause


cdef int reraise_exception(object error) except -1:
    if not is_exception(<PyObject*>error):
        raise TypeError("exceptions must derive from BaseException")
    fs_restore_error(new_ref(<PyObject*>error))
    return -1


cdef int catches(object error, object classes) except -1:
    if fs_guest_thread.exceeded != NULL:
        return False
    if is_exception_class(classes):
        return exception_matches(error, classes)
    for cls in classes if isinstance(classes, tuple) else (classes,):
        if not is_exception_class(cls):
            raise TypeError("catching classes that do not inherit from BaseException is not allowed")
    return exception_matches(error, classes)


cdef PyObject* swap_handled(Machine* machine, PyObject* error) except NULL:
    if error != NONE_OBJECT and not is_exception(error):
        raise TypeError("only an exception can be handled")
    cdef PyObject* before = machine.state.exc_info.exc_value
    # From 3.13 only NULL lets a generator see the exception that its caller is handling.
    machine.state.exc_info.exc_value = NULL if error == NONE_OBJECT else new_ref(error)
    return new_ref(NONE_OBJECT) if before == NULL else before


cdef Instruction* do_enter_handler(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish(frame, pc, swap_handled(machine, object_at(frame, pc.b)))


cdef Instruction* do_leave_handler(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    # A `finally` that no exception led to has nothing to put back.
    if word_at(frame, pc.b)[0] != UNSET:
        decref(swap_handled(machine, object_at(frame, pc.b)))
    drop_operands(frame, pc)
    return pc + 1


cdef int note_argument(Frame* frame, object error) except -1:
    """Names the parameter, if the frame was checking an argument against its type."""
    place = (<Code>frame.body.code).places[place_of(frame).source]
    if type(place) is tuple and len(<tuple>place) == 4:
        error.add_note(f"in the argument {place[3]!r} of {(<object>frame.function).__qualname__}()")
    return 0


cdef int drop_hidden_entries(object error) except -1:
    """A language's helpers that are written in Python stay out of tracebacks, as those written in C would."""
    cdef PyObject* first = traceback_of(error)
    cdef TracebackEntry* entry = <TracebackEntry*>first
    try:
        if first == NONE_OBJECT:  # which is how an exception may say that it has no traceback
            return 0
        while entry != NULL and are_helpers(python_frame_globals(entry.tb_frame)):
            entry = entry.tb_next
        if <PyObject*>entry != first:
            set_traceback(error, NONE_OBJECT if entry == NULL else <PyObject*>entry)
    finally:
        xdecref(first)
    return 0


cdef inline bint are_helpers(object globals) except -1:
    if layouts_are_known and fs_dict_surely_lacks(<PyObject*>globals, <PyObject*>HELPERS_MARK):
        return False
    return (<dict>globals).get(HELPERS_MARK) is True


cdef object reworded_overflow(Frame* frame, object error):
    """The language's own error, if the guest's calls have just used up the recursion limit or the C stack."""
    if type(error) is not RecursionError or error.__traceback__ is not None:
        return error
    if OPERATION_ROWS[frame.pc.row].helper in (<void*>raise_exception, <void*>raise_exception_from):
        return error
    reworded = ask_errors(<Code>frame.body.code, "stack_overflow", ())
    if not is_exception(<PyObject*>reworded) or type(reworded) is RecursionError:
        return error
    reworded.__context__ = error.__context__
    return reworded


cdef void add_traceback_entry(Frame* frame) noexcept:
    """An error that leaves no room for this, such as a full C stack, goes on without the entry."""
    error = take_error()
    try:
        error = reworded_overflow(frame, error)
        note_argument(frame, error)
        drop_hidden_entries(error)
        show_frame(frame)
        python_frame = None if are_helpers((<Function>frame.function).globals) else python_frame_of(frame)
    except Exception:
        python_frame = None
    except BaseException as interruption:
        # Python code ran, so this may be Ctrl-C, which must not be lost.
        interruption.__context__, interruption.__traceback__, python_frame = error, None, None
        error = interruption
    fs_restore_error(new_ref(<PyObject*>error))
    if python_frame is not None:
        push_traceback_entry(<PythonFrame*>python_frame)


cdef void release_failed_frame(Frame* frame) noexcept:
    """Keeps the pending error, if there is one, from the finalizers."""
    cdef PyObject* error = fs_take_error()
    cdef PyObject* instance = frame.instance
    frame.instance = NULL
    release_frame(frame)
    xdecref(instance)
    fs_restore_error(error)


cdef Instruction* unwind "fs_unwind"(Machine* machine) noexcept:
    """Takes the pending error to the nearest handler, or out of this run."""
    cdef Frame* frame = machine.entry.innermost
    cdef bint is_news = OPERATION_ROWS[frame.pc.row].helper != <void*>reraise_exception
    cdef bint traced
    while True:
        traced = (<Code>frame.body.code).trace is not None
        if is_news:
            add_traceback_entry(frame)
            if traced:
                trace_unwinding(frame, "exception")
        if unlikely(pending_error() == NULL):
            raise_no_memory()  # there was none even to handle a failure above, and the error was lost
        if place_of(frame).handler >= 0:
            return enter_catch(frame, frame.body.start + place_of(frame).handler)
        if traced:
            trace_unwinding(frame, "return")
        if frame.caller == NULL:
            machine.result = NULL
            return &EXIT_INSTRUCTION
        pop_frame(machine, frame)
        release_failed_frame(frame)
        frame, is_news = machine.entry.innermost, True
        if frame == machine.floor:
            return back_in_caller(machine, NULL)


cdef Instruction* enter_catch(Frame* frame, Instruction* catch) noexcept:
    cdef PyObject* error = fs_take_error()
    clear_registers(word_at(frame, catch.a), frame.body.object_count - register_at(catch.a))
    word_at(frame, catch.a)[0] = word_of(error)
    return in_best_tier(frame, catch + 1)
