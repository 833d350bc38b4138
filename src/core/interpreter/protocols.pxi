# Python's protocols for generators and coroutines, over a suspended frame.

cdef extern from *:
    """
    /* With no `__await__` in its dict, the class stays out of `collections.abc.Awaitable`. */
    static void fs_set_await_slot(PyObject *cls, unaryfunc slot) {
        static PyAsyncMethods slots;
        slots.am_await = slot;
        ((PyTypeObject *)cls)->tp_as_async = &slots;
    }
    """
    PyObject* imported_modules "PyImport_GetModuleDict"()
    void fs_set_await_slot(object cls, object (*slot)(object))


cdef tuple checked_for_throw(str method, tuple args):
    if not 1 <= len(args) <= 3:
        raise TypeError(f"{method} expected at {'most 3 arguments' if args else 'least 1 argument'}, got {len(args)}")
    if len(args) > 1 and PY_VERSION_HEX >= 0x030C0000:
        advice = f"the (type, exc, tb) signature of {method}() is deprecated, use the single-arg signature instead."
        warn(DeprecationWarning, 1, b"%S", <PyObject*>advice)
    return args


cdef object exception_to_throw(tuple args):
    """From the arguments of `throw` or `athrow`. If making the exception fails, that error is thrown instead."""
    error, value, traceback = (*args, None, None)[:3]
    if traceback is not None and not is_traceback(traceback):
        raise TypeError("throw() third argument must be a traceback object")
    if is_exception_class(error):
        error = value if isinstance(value, error) else instance_to_throw(error, value)
    elif not is_exception(<PyObject*>error):
        name = name_of_class(error)
        raise TypeError(f"exceptions must be classes or instances deriving from BaseException, not {name}")
    elif value is not None:
        raise TypeError("instance exception may not have a separate value")
    return error if traceback is None else BaseException.with_traceback(error, traceback)


cdef object instance_to_throw(object cls, object value):
    try:
        made = cls() if value is None else cls(*value) if isinstance(value, tuple) else cls(value)
    except BaseException as error:
        made = error
    if is_exception(<PyObject*>made):
        return made
    return TypeError(f"calling {cls!r} should have returned an instance of BaseException, not {name_of_class(made)}")


@cython.final
cdef class CompiledGenerator(Resumable):
    """What a compiled function that yields returns."""

    def __iter__(self) -> CompiledGenerator:
        return self

    def __next__(self) -> object:
        """Implement next(self)."""
        return self.step(None, None)

    def send(self, value: object, /) -> object:
        return self.step(value, None)

    def throw(self, *exception: object) -> object:
        return self.step(None, exception_to_throw(checked_for_throw("throw", exception)))

    def close(self) -> object:
        return self.shut()

    @property
    def gi_running(self) -> bool:
        return self.running

    @property
    def gi_suspended(self) -> bool:
        return self.is_suspended()

    @property
    def gi_state(self) -> str:
        return "GEN_" + self.state()

    @property
    def gi_frame(self) -> object:
        return self.python_frame()

    @property
    def gi_code(self) -> object:
        return self.function.__code__

    @property
    def gi_yieldfrom(self) -> object:
        return self.delegate()


@cython.final
cdef class CompiledCoroutine(Resumable):
    """What a compiled asynchronous function returns."""

    cdef str noun(self):
        return "coroutine"

    cdef int finalize(self) except -1:
        if not self.is_at(<void*>do_start):
            return Resumable.finalize(self)
        report_never_awaited(self)
        return 0

    cdef int check_unfinished(self) except -1:
        if self.frame == NULL and not self.running:
            raise RuntimeError("cannot reuse already awaited coroutine")
        return 0

    def __await__(self) -> object:
        return new_coroutine_iterator(self)

    def send(self, value: object, /) -> object:
        self.check_unfinished()
        return self.step(value, None)

    def throw(self, *exception: object) -> object:
        self.check_unfinished()
        return self.step(None, exception_to_throw(checked_for_throw("throw", exception)))

    def close(self) -> None:
        self.shut()

    @property
    def cr_running(self) -> bool:
        return self.running

    @property
    def cr_suspended(self) -> bool:
        return self.is_suspended()

    @property
    def cr_state(self) -> str:
        return "CORO_" + self.state()

    @property
    def cr_frame(self) -> object:
        return self.python_frame()

    @property
    def cr_code(self) -> object:
        return self.function.__code__

    @property
    def cr_origin(self) -> object:
        return self.origin

    @property
    def cr_await(self) -> object:
        return self.delegate()


cdef inline bint is_compiled_coroutine(Word word) noexcept:
    return is_pointer(word) and type_of(pointer_in(word)) == <PyTypeObject*>CompiledCoroutine


cdef int report_never_awaited(CompiledCoroutine coroutine) except -1:
    """As in CPython, `warnings` does it if it can, since it also shows the origin."""
    report = getattr((<object>imported_modules()).get("warnings"), "_warn_unawaited_coroutine", None)
    if report is not None:
        try:
            report(coroutine)
            return 0
        except RuntimeWarning:
            raise
        except Exception as error:
            fs_restore_error(new_ref(<PyObject*>error))
            report_unraisable(<PyObject*>coroutine)
    name = coroutine.__qualname__
    return warn(RuntimeWarning, 1, b"coroutine '%S' was never awaited", <PyObject*>name)


cdef object new_coroutine_iterator(Resumable coroutine):
    cdef CoroutineIterator iterator = CoroutineIterator.__new__(CoroutineIterator)
    iterator.coroutine = coroutine
    return iterator


@cython.final
@cython.internal
cdef class CoroutineIterator:
    cdef object coroutine

    def __repr__(self) -> str:
        return f"<coroutine_wrapper object at {id(self):#x}>"

    def __iter__(self) -> object:
        return self

    def __next__(self) -> object:
        return self.coroutine.send(None)

    def send(self, value: object, /) -> object:
        return self.coroutine.send(value)

    def throw(self, *exception: object) -> object:
        return self.coroutine.throw(*exception)

    def close(self) -> None:
        self.coroutine.close()


# The collector must also see what a suspended frame holds.
slots_of(CompiledGenerator).tp_traverse = traverse_resumable
slots_of(CompiledCoroutine).tp_traverse = traverse_resumable
fs_set_await_slot(CompiledGenerator, await_generator)
give_python_name(CompiledGenerator, b"generator")
give_python_name(CompiledCoroutine, b"coroutine")
