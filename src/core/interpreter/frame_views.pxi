# A compiled function's variables as Python code sees them: `f_locals`, `locals()` and the default scope of `eval`.

from cpython.version cimport PY_VERSION_HEX

# The built-ins that need more than a view. They are set with the operation table.
cdef PyObject* READERS_OF_VARIABLES[5]
cdef object view_class = FrameView


cdef class FrameView:
    """The base of a guest frame's `f_locals`, which follows the frame while it runs and keeps its last state."""

    cdef Frame* frame
    # The state that was last read, or None for the function.
    cdef Function function
    cdef int source
    cdef list values
    cdef bint is_suspended  # kept only where there is no GIL
    cdef public dict added  # what Python code has stored, or None

    def state(self) -> tuple | None:
        """The arguments of the code's `snapshot`, or None if they are lost."""
        cdef Function function
        with cython.critical_section(self):
            if self.frame != NULL and not self.read():
                return None
            function, source, values = self.function, self.source, self.values
            if self.frame != NULL:
                self.function = self.values = None
        if function is None:
            return None
        return function.code.places[source], function, by_register(visible_registers(function.code, source), values)

    @cython.final
    cdef inline bint is_readable(self) noexcept:
        if self.frame == NULL or self.frame.shadow == NULL or not self.frame.shadow.is_open:
            return False
        # Without a GIL, a running frame could change under any reader but its own thread.
        return not FS_FREE_THREADED or self.is_suspended or is_running_here(self.frame)

    @cython.final
    cdef bint read(self) except -1:
        cdef Function function
        cdef int source
        # Making room can start a collection, during which another thread may move the frame on.
        while self.is_readable():
            function, source = <Function>self.frame.function, place_of(self.frame).source
            numbers = visible_registers(function.code, source)
            values = room_for(numbers)
            if self.is_readable() and place_of(self.frame).source == source:
                read_registers(self.frame, numbers, values)
                self.function, self.source, self.values = function, source, values
                return True
        return self.frame == NULL

    @cython.final
    cdef void detach(self, bint is_wanted) noexcept:
        with cython.critical_section(self):
            self.is_suspended = True  # the frame has stopped for good
            try:
                if is_wanted:
                    self.read()
            except Exception:
                pass
            self.frame = NULL


cdef inline FrameView new_view():
    cdef PyTypeObject* cls = <PyTypeObject*>view_class
    cdef PyObject* view = (<Maker>class_slots(cls).tp_new)(<PyObject*>cls, <PyObject*>NO_ARGUMENTS, NULL)
    if view == NULL:
        raise MemoryError
    return <FrameView>take_over(view)


cdef inline void note_suspension(Frame* frame, bint is_suspended) noexcept:
    """Without a GIL, tells other threads whether they may read a generator's frame."""
    cdef FrameView view
    if FS_FREE_THREADED and frame.shadow != NULL and frame.shadow.is_open:
        view = view_in(frame)
        if view is not None:
            with cython.critical_section(view):
                view.is_suspended = is_suspended


def set_view_class(cls: object, /) -> None:
    """Name the subclass of FrameView that guest frames use. Its method `variables()` is what `locals()` gives."""
    global view_class
    if not issubclass(cls, FrameView) or cls.__new__ is not FrameView.__new__:
        raise TypeError(f"{cls!r} is not a plain subclass of FrameView")
    view_class = cls


cdef int set_up_python_frames() except -1:
    global host_frames_are_known
    for index, name in enumerate(("locals", "vars", "eval", "exec", "globals")):
        reader = PYTHON_BUILTINS[name]
        READERS_OF_VARIABLES[<int>index] = new_ref(<PyObject*>reader)
    host_frames_are_known = fs_knows_host_frames(empty_function, {})
    return 0


cdef inline bint reads_callers_variables(PyObject* target) noexcept:
    return (
        target == READERS_OF_VARIABLES[0] or target == READERS_OF_VARIABLES[1] or target == READERS_OF_VARIABLES[2]
        or target == READERS_OF_VARIABLES[3] or target == READERS_OF_VARIABLES[4]
    )


cdef PyObject* call_with_variables(
    Frame* frame, PyObject* target, Arguments args, size_t nargsf, PyObject* names
) except NULL:
    """Calls one of those built-ins, with the function's true globals and a true dict for its locals."""
    cdef Py_ssize_t count = PyVectorcall_NARGS(nargsf)
    cdef bint evaluates = target == READERS_OF_VARIABLES[2] or target == READERS_OF_VARIABLES[3]
    if frame.shown == NULL or not (1 <= count <= 3 if evaluates else count == 0 and names == NULL):
        return fs_call(target, args, nargsf, names)
    if not evaluates:
        result = (<Function>frame.function).globals if target == READERS_OF_VARIABLES[4] else variables_of(frame)
        return new_ref(<PyObject*>result)
    globals, locals = <object>args[1] if count > 1 else None, <object>args[2] if count > 2 else None
    keywords = {} if names == NULL else dict(zip(<tuple>names, tuple_of(args + count, tuple_size(names))))
    if PY_VERSION_HEX >= 0x030D0000:
        globals = keywords.pop("globals", None) if count < 2 else globals
        locals = keywords.pop("locals", None) if count < 3 else locals
    if globals is None:
        globals, locals = (<Function>frame.function).globals, variables_of(frame) if locals is None else locals
    result = (<object>target)(<object>args[0], globals, locals, **keywords)
    return new_ref(<PyObject*>result)


cdef object variables_of(Frame* frame):
    view = view_in(frame)
    if view is None:
        return <object>frame.shadow.locals
    cdef int* frames_left = lend_frames()
    try:
        return view.variables()
    finally:
        frames_left[0] -= LENT_FRAMES
