# Python's protocol for asynchronous generators, over a suspended frame.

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

    def athrow(self, *exception: object) -> object:
        return self.new_step(None, checked_for_throw("athrow", exception), False)

    def aclose(self) -> object:
        return self.new_step(None, (GeneratorExit,), True)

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
    cdef object thrown  # the arguments of `athrow`, or None
    cdef bint closing
    cdef bint begun
    cdef bint ended

    def __del__(self):
        if PY_VERSION_HEX >= 0x030D0000 and not self.begun and not self.ended and self.generator is not None:
            advice = f"coroutine method {self.method()!r} of {self.generator.__qualname__!r} was never awaited"
            warn(RuntimeWarning, 1, b"%S", <PyObject*>advice)

    cdef str method(self):
        return "aclose" if self.closing else "asend" if self.thrown is None else "athrow"

    def __await__(self) -> object:
        return self

    def __iter__(self) -> object:
        return self

    def __next__(self) -> object:
        return self.advance(None, None)

    def send(self, value: object, /) -> object:
        return self.advance(value, None)

    def throw(self, *exception: object) -> object:
        return self.advance(None, exception_to_throw(checked_for_throw("throw", exception)))

    def close(self) -> None:
        if not self.ended and (self.begun or PY_VERSION_HEX >= 0x030D0000):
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
            methods = "__anext__()/asend()" if self.thrown is None else "aclose()/athrow()"
            raise RuntimeError(f"cannot reuse already awaited {methods}")
        if not self.begun and self.thrown is not None and sent is not None and generator.frame != NULL:
            raise RuntimeError("can't send non-None value to a just-started coroutine")
        self.ended = True
        if not self.begun:
            if generator.ag_running:
                prefix = "anext(): " if PY_VERSION_HEX >= 0x030C0000 else ""
                prefix = prefix if self.thrown is None else f"{self.method()}(): "
                raise RuntimeError(f"{prefix}asynchronous generator is already running")
            if self.thrown is not None and thrown is None and generator.frame == NULL:
                raise StopIteration
            if thrown is None:
                sent = self.sent if sent is None else sent
                thrown = None if self.thrown is None else exception_to_throw(self.thrown)
            self.begun = generator.ag_running = True
            generator.closed |= self.closing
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


slots_of(CompiledAsyncGenerator).tp_traverse = traverse_resumable
give_python_name(CompiledAsyncGenerator, b"async_generator")
