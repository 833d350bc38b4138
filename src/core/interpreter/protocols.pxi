# Python's protocols for generators, coroutines and asynchronous generators, over a suspended frame.

cdef object exception_to_throw(object error, object value, object traceback):
    if is_exception_class(error):
        if not isinstance(value, error):
            value = error() if value is None else error(*value) if isinstance(value, tuple) else error(value)
        error = value
    elif value is not None:
        raise TypeError("instance exception may not have a separate value")
    if not is_exception(<PyObject*>error):
        name = type(error).__name__
        raise TypeError(f"exceptions must be classes or instances deriving from BaseException, not {name}")
    return error if traceback is None else error.with_traceback(traceback)


@cython.final
cdef class CompiledGenerator(Resumable):
    """What a compiled function that yields returns."""

    def __iter__(self) -> CompiledGenerator:
        return self

    def __next__(self) -> object:
        return self.step(None, None)

    def send(self, value: object, /) -> object:
        return self.step(value, None)

    def throw(self, error: object, value: object = None, traceback: object = None, /) -> object:
        return self.step(None, exception_to_throw(error, value, traceback))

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
        name = self.__qualname__
        return warn(RuntimeWarning, 1, b"coroutine '%S' was never awaited", <PyObject*>name)

    cdef int check_unfinished(self) except -1:
        if self.frame == NULL and not self.running:
            raise RuntimeError("cannot reuse already awaited coroutine")
        return 0

    def __await__(self) -> object:
        cdef CoroutineIterator iterator = CoroutineIterator.__new__(CoroutineIterator)
        iterator.coroutine = self
        return iterator

    def send(self, value: object, /) -> object:
        self.check_unfinished()
        return self.step(value, None)

    def throw(self, error: object, value: object = None, traceback: object = None, /) -> object:
        self.check_unfinished()
        return self.step(None, exception_to_throw(error, value, traceback))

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
    def cr_await(self) -> object:
        return self.delegate()


@cython.final
@cython.internal
cdef class CoroutineIterator:
    cdef object coroutine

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


cdef object iterator_to_await(object value):
    if type(value) is CompiledCoroutine or is_python_coroutine(value):
        if value.cr_await is not None:
            raise RuntimeError("coroutine is being awaited already")
        if type(value) is CompiledCoroutine:
            (<CompiledCoroutine>value).check_unfinished()
        return value
    if is_python_generator(value) and value.gi_code.co_flags & CO_ITERABLE_COROUTINE:
        return value
    method = getattr(type(value), "__await__", None)
    if method is None:
        raise TypeError(f"{type(value).__qualname__!r} object can't be awaited")
    iterator = method(value)
    if not is_iterator(iterator):
        raise TypeError(f"__await__() returned non-iterator of type {type(iterator).__qualname__!r}")
    return iterator


@cython.final
cdef class CompiledAsyncGenerator(Resumable):
    """What a compiled asynchronous function that yields returns."""

    cdef bint hooked
    cdef bint closed
    cdef readonly bint ag_running  # from the start of a step to its end, while it awaits too

    cdef str noun(self):
        return "async generator"

    cdef int finalize(self) except -1:
        if self.finalizer_hook is None or self.closed:
            return Resumable.finalize(self)
        self.finalizer_hook(self)
        return 1  # the event loop will close it

    cdef AsyncStep new_step(self, object sent, object thrown, bint closing):
        if not self.hooked:
            import sys
            self.hooked = True
            first_iteration, self.finalizer_hook = sys.get_asyncgen_hooks()
            if first_iteration is not None:
                first_iteration(self)
        cdef AsyncStep step = AsyncStep.__new__(AsyncStep)
        step.generator, step.sent, step.thrown, step.closing = self, sent, thrown, closing
        return step

    def __aiter__(self) -> CompiledAsyncGenerator:
        return self

    def __anext__(self) -> object:
        return self.new_step(None, None, False)

    def asend(self, value: object, /) -> object:
        return self.new_step(value, None, False)

    def athrow(self, error: object, value: object = None, traceback: object = None, /) -> object:
        return self.new_step(None, exception_to_throw(error, value, traceback), False)

    def aclose(self) -> object:
        return self.new_step(None, GeneratorExit(), True)

    @property
    def ag_suspended(self) -> bool:
        return self.is_suspended()

    @property
    def ag_state(self) -> str:
        return "AGEN_" + self.state()

    @property
    def ag_frame(self) -> object:
        return self.python_frame()

    @property
    def ag_code(self) -> object:
        return self.function.__code__

    @property
    def ag_await(self) -> object:
        return self.delegate()


@cython.final
@cython.internal
cdef class AsyncStep:
    """The awaitable that runs an asynchronous generator to its next `yield`."""

    cdef CompiledAsyncGenerator generator
    cdef object sent
    cdef object thrown
    cdef bint closing
    cdef bint begun
    cdef bint ended

    def __await__(self) -> object:
        return self

    def __iter__(self) -> object:
        return self

    def __next__(self) -> object:
        return self.advance(None, None)

    def send(self, value: object, /) -> object:
        return self.advance(value, None)

    def throw(self, error: object, value: object = None, traceback: object = None, /) -> object:
        return self.advance(None, exception_to_throw(error, value, traceback))

    def close(self) -> None:
        if self.begun and not self.ended:
            try:
                self.advance(None, GeneratorExit())
            except (GeneratorExit, StopIteration, StopAsyncIteration):
                return
            raise RuntimeError("coroutine ignored GeneratorExit")
        self.ended = True

    cdef object advance(self, object sent, object thrown):
        cdef CompiledAsyncGenerator generator = self.generator
        cdef bint finished
        if self.ended or generator is None:
            raise RuntimeError("cannot reuse an already awaited step of an async generator")
        self.ended = True
        if not self.begun:
            if generator.ag_running:
                raise RuntimeError("asynchronous generator is already running")
            if self.thrown is not None and generator.frame == NULL:
                raise StopIteration
            self.begun = generator.ag_running = True
            generator.closed |= self.closing
            if thrown is None:
                sent, thrown = self.sent if sent is None else sent, self.thrown
        try:
            value = generator.resume(sent, thrown, &finished)
            self.ended = not generator.is_at(<void*>do_delegate)
        except GeneratorExit:
            if not self.closing:
                raise
            finished = True
        finally:
            generator.ag_running = not self.ended
        if not self.ended:
            return value
        if finished:
            raise StopIteration if self.closing else StopAsyncIteration
        raise RuntimeError("async generator ignored GeneratorExit") if self.closing else StopIteration(value)


# The collector must also see what a suspended frame holds.
slots_of(CompiledGenerator).tp_traverse = traverse_resumable
slots_of(CompiledCoroutine).tp_traverse = traverse_resumable
slots_of(CompiledAsyncGenerator).tp_traverse = traverse_resumable
