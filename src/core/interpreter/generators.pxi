# Suspended frames: the operations that suspend one, and the object that resumes it.

cdef enum GeneratorKind:
    PLAIN_GENERATOR = 1
    COROUTINE = 2
    ASYNC_GENERATOR = 3

cdef extern from "Python.h":
    bint is_python_generator "PyGen_CheckExact"(object)
    bint is_python_coroutine "PyCoro_CheckExact"(object)
    bint is_traceback "PyTraceBack_Check"(object)
    bint is_iterator "PyIter_Check"(object)
    int warn "PyErr_WarnFormat"(object category, Py_ssize_t level, const char* format, ...) except -1
    void set_error "PyErr_SetObject"(object, object)
    int CO_ITERABLE_COROUTINE

cdef extern from *:
    """
    #define fs_origin_depth(state) ((state)->coroutine_origin_tracking_depth)
    """
    int fs_origin_depth(ThreadState*)


cdef class Resumable:
    """What compiled generators, coroutines and asynchronous generators have in common."""

    cdef Frame* frame  # NULL when it has finished
    cdef Frame* home   # the same, while it runs too; it dangles afterwards
    cdef bint running
    cdef PyObject* inner  # borrowed from its frame: the compiled generator that it is suspended for, or NULL
    cdef PyObject* delegator  # the one before it, while a value is relayed through both
    cdef ExceptionState handling
    cdef object function
    cdef dict names  # those that have been set, or None
    cdef object origin  # of a coroutine, if that is being tracked
    cdef object finalizer_hook  # of an asynchronous generator; here so that one traversal serves all three classes
    cdef object __weakref__

    def __del__(self):
        if self.frame != NULL:
            release_nested(new_finalizer(self))

    def __dealloc__(self):
        if self.frame != NULL:
            release_frame(self.frame)
        xdecref(self.handling.exc_value)

    def __repr__(self) -> str:
        return f"<{self.noun().replace(' ', '_')} object {self.__qualname__} at {id(self):#x}>"

    @property
    def __name__(self) -> str:
        return self.renamed("__name__")

    @__name__.setter
    def __name__(self, name: object) -> None:
        self.rename("__name__", name)

    @__name__.deleter
    def __name__(self) -> None:
        self.rename("__name__", None)

    @property
    def __qualname__(self) -> str:
        return self.renamed("__qualname__")

    @__qualname__.setter
    def __qualname__(self, name: object) -> None:
        self.rename("__qualname__", name)

    @__qualname__.deleter
    def __qualname__(self) -> None:
        self.rename("__qualname__", None)

    @property
    def __class__(self) -> type:
        """Libraries test for Python's own classes, as `inspect.isgenerator` does."""
        import types
        return getattr(types, self.noun().title().replace(" ", "") + "Type")

    cdef object renamed(self, str attribute):
        with cython.critical_section(self):
            names = self.names
        return names[attribute] if names and attribute in names else getattr(self.function, attribute)

    cdef int rename(self, str attribute, object name) except -1:
        if not isinstance(name, str):
            raise TypeError(f"{attribute} must be set to a string object")
        with cython.critical_section(self):
            if self.names is None:
                self.names = {}
        self.names[attribute] = name
        return 0

    cdef str noun(self):
        return "generator"

    cdef int finalize(self) except -1:
        if self.is_at(<void*>do_delegate) or place_of(self.frame).handler >= 0:
            self.shut()
        return 0

    @cython.final
    cdef inline void* waits_at(self) noexcept:
        """The helper of the operation that it is suspended at, or NULL. The caller holds the critical section."""
        return NULL if self.running or self.frame == NULL else OPERATION_ROWS[self.frame.pc.row].helper

    @cython.final
    cdef inline bint is_at(self, void* helper) noexcept:
        with cython.critical_section(self):
            return self.waits_at() == helper

    cdef bint is_suspended(self) noexcept:
        return self.is_at(<void*>do_yield) or self.is_at(<void*>do_delegate)

    cdef str state(self):
        if self.is_suspended():
            return "SUSPENDED"
        return "RUNNING" if self.running else "CLOSED" if self.frame == NULL else "CREATED"

    @cython.final
    cdef inline object resume(self, object sent, object thrown, bint* finished):
        """Gives the next value that is yielded, or else sets `finished` and gives the one returned."""
        cdef PyObject* error = NULL if thrown is None else <PyObject*>thrown
        return take_over(resume_frame(<PyObject*>self, <PyObject*>sent, error, NULL, finished))

    cdef int raise_escaped(self, object error) except -1:
        if isinstance(error, (StopIteration, StopAsyncIteration if type(self) is CompiledAsyncGenerator else ())):
            name = "StopIteration" if isinstance(error, StopIteration) else "StopAsyncIteration"
            cause, error = error, RuntimeError(f"{self.noun()} raised {name}")
            error.__cause__ = error.__context__ = cause
        return reraise_exception(error)

    @cython.final
    cdef inline object step(self, object sent, object thrown):
        cdef bint finished
        value = self.resume(sent, thrown, &finished)
        if finished:
            raise StopIteration() if value is None else StopIteration(value)
        return value

    cdef object shut(self):
        cdef bint finished
        set_error(GeneratorExit, None)  # which chains it to the exception that the caller is handling
        error = take_error()
        try:
            value = self.resume(None, error, &finished)
        except GeneratorExit:
            return None
        if not finished:
            raise RuntimeError(f"{self.noun()} ignored GeneratorExit")
        return value if PY_VERSION_HEX >= 0x030D0000 else None

    cdef object delegate(self):
        """The iterator that it is waiting for, or None."""
        with cython.critical_section(self):
            return <object>object_at(self.frame, self.frame.pc.b) if self.waits_at() == <void*>do_delegate else None

    cdef object python_frame(self):
        """None when it has finished."""
        if self.running:
            if is_running_here(self.home):
                return python_frame_of(self.home)
            return lone_python_frame(self.function, (<Function>self.function).code.start)
        claim_frame(<PyObject*>self)
        try:
            if self.frame == NULL:
                return None
            python_frame = python_frame_of(self.frame)
            note_suspension(self.frame, True)
            return python_frame
        finally:
            unclaim_frame(<PyObject*>self)


cdef Traversal traverse_resumable_fields = slots_of(Resumable).tp_traverse


cdef int traverse_resumable(PyObject* resumable, visitproc visit, void* context) noexcept:
    cdef int i
    cdef Frame* frame = (<Resumable>resumable).frame
    cdef PyObject* handled = (<Resumable>resumable).handling.exc_value
    cdef int status = traverse_resumable_fields(resumable, visit, context)
    if frame == NULL:
        return status
    status = status or visit(frame.function, context) or fs_visit(handled, visit, context)
    if frame.shadow != NULL:
        status = status or fs_visit(frame.shadow.locals, visit, context)
    for i in range(frame.body.object_count):
        if not status and is_pointer(object_registers(frame)[i]):
            status = visit(pointer_in(object_registers(frame)[i]), context)
    return status


@cython.final
@cython.internal
@cython.no_gc
cdef class Finalizer:
    """Closes a dropped generator as it is itself released, which `release_nested` can put off."""

    cdef Resumable resumable

    def __dealloc__(self):
        cdef Resumable resumable = self.resumable
        cdef Frame* frame
        if resumable is None:  # made from Python, by `__new__`
            return
        try:
            if resumable.frame == NULL or resumable.finalize():
                return
        except LimitExceeded:
            pass  # it is still in force, so whoever dropped the generator meets it too
        except BaseException as error:
            fs_restore_error(new_ref(<PyObject*>error))
            report_unraisable(<PyObject*>resumable)
        frame, resumable.frame = resumable.frame, NULL
        if frame != NULL:
            release_frame(frame)


cdef PyObject* new_finalizer(Resumable resumable) except NULL:
    cdef Finalizer finalizer = Finalizer.__new__(Finalizer)
    finalizer.resumable = resumable
    return new_ref(<PyObject*>finalizer)


cdef Instruction* do_start(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    if frame.caller == NULL and machine.in_generator:
        raise RuntimeError("the generator has already started")
    cdef Resumable resumable = (
        CompiledCoroutine.__new__(CompiledCoroutine) if pc.b == COROUTINE
        else CompiledAsyncGenerator.__new__(CompiledAsyncGenerator) if pc.b == ASYNC_GENERATOR
        else CompiledGenerator.__new__(CompiledGenerator)
    )
    if pc.b == COROUTINE and fs_origin_depth(machine.state) > 0:
        resumable.origin = origin_of(frame, fs_origin_depth(machine.state))
    resumable.function, resumable.frame, resumable.home = <object>frame.function, frame, frame
    hide_frame(frame)
    if frame.caller == NULL:
        return suspend(machine, new_ref(<PyObject*>resumable))
    frame = give_to_caller(pop_frame(machine, frame), word_of(new_ref(<PyObject*>resumable)))
    return back_in_caller(machine, frame.pc + 1)


cdef tuple origin_of(Frame* frame, int depth):
    """The file, line and name of the callers, for `sys.set_coroutine_origin_tracking_depth`."""
    import sys
    show_frame(frame)
    caller, entries = sys._getframe().f_back if frame.shown != NULL else None, []
    while caller is not None and len(entries) < depth:
        entries.append((caller.f_code.co_filename, caller.f_lineno, caller.f_code.co_name))
        caller = caller.f_back
    return tuple(entries)


cdef inline Instruction* suspend(Machine* machine, PyObject* result) noexcept:
    machine.result, machine.suspended = result, True
    return &EXIT_INSTRUCTION


cdef inline bint may_suspend(Machine* machine, Frame* frame) noexcept:
    return frame.caller == NULL and machine.in_generator


cdef inline int check_may_suspend(Machine* machine, Frame* frame) except -1:
    if not may_suspend(machine, frame):
        raise RuntimeError("only a generator that has started can yield")
    return 0


cdef Instruction* do_yield(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    check_may_suspend(machine, frame)
    cdef PyObject* value = new_ref(object_at(frame, pc.b))
    drop_operands(frame, pc)
    return suspend(machine, value)
