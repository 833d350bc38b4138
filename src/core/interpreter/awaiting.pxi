# What `await` and `yield from` delegate to, and how they pass on what they are resumed with.

cdef extern from *:
    """
    #define fs_await_slot(obj) (Py_TYPE(obj)->tp_as_async ? Py_TYPE(obj)->tp_as_async->am_await : NULL)
    """
    ctypedef object (*AwaitSlot "unaryfunc")(object)
    AwaitSlot fs_await_slot(object)


cdef inline bint is_coroutine(object value) noexcept:
    return type(value) is CompiledCoroutine or is_python_coroutine(value)


cdef bint is_generator_coroutine(object value) except -1:
    """Whether it comes from a function that `types.coroutine` has marked."""
    if type(value) is not CompiledGenerator and not is_python_generator(value):
        return False
    return value.gi_code.co_flags & CO_ITERABLE_COROUTINE != 0


cdef object not_awaitable(object value):
    if PY_VERSION_HEX >= 0x030E0000:
        return TypeError(f"'{name_of_class(value)}' object can't be awaited")
    return TypeError(f"object {name_of_class(value)} can't be used in 'await' expression")


cdef object iterator_to_await(object value):
    if is_coroutine(value):
        if value.cr_await is not None:
            raise RuntimeError("coroutine is being awaited already")
        return value
    if is_generator_coroutine(value):
        return value
    if fs_await_slot(value) == NULL:
        raise not_awaitable(value)
    iterator = fs_await_slot(value)(value)
    if is_coroutine(iterator) or is_generator_coroutine(iterator):
        raise TypeError("__await__() returned a coroutine")
    if not is_iterator(iterator):
        raise TypeError(f"__await__() returned non-iterator of type '{name_of_class(iterator)}'")
    return iterator


cdef object await_generator(object generator):
    """Lets CPython's own code await a compiled generator that is a coroutine."""
    if not is_generator_coroutine(generator):
        raise not_awaitable(generator)
    return new_coroutine_iterator(generator)


cdef Instruction* do_delegable(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    iterable = <object>object_at(frame, pc.b)
    if not is_coroutine(iterable):
        return finish_with(frame, pc, iter(iterable))
    if not (<object>frame.function).__code__.co_flags & CO_ITERABLE_COROUTINE:
        raise TypeError("cannot 'yield from' a coroutine object in a non-coroutine generator")
    return finish_with(frame, pc, iterable)


cdef Instruction* do_delegate(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    """A suspended `delegate` runs again, to pass on what it was resumed with."""
    check_may_suspend(machine, frame)
    cdef PyObject* sent = machine.sent
    cdef PyObject* thrown = machine.thrown
    cdef bint finished
    machine.sent = machine.thrown = NULL
    cdef PyObject* result = object_at(frame, pc.b)
    if likely(thrown == NULL and takes_sends_directly(result)):
        result = relay(machine, result, NONE_OBJECT if sent == NULL else sent, &finished)
        return finish(frame, pc, result) if finished else suspend(machine, result)
    iterator = <object>result
    show_frame(frame)
    if thrown != NULL:
        value = throw_through(machine, iterator, <object>thrown, generator_kind(frame) == ASYNC_GENERATOR, &finished)
    else:
        value = send_through(iterator, None if sent == NULL else <object>sent, &finished)
    return finish_with(frame, pc, value) if finished else suspend(machine, new_ref(<PyObject*>value))


cdef int generator_kind(Frame* frame) noexcept:
    """The GeneratorKind of a frame that has started."""
    cdef Instruction* pc = frame.body.start
    while OPERATION_ROWS[pc.row].helper != <void*>do_start:
        pc += 1
    return pc.b


cdef object send_through(object iterator, object sent, bint* finished):
    cdef PyObject* result
    finished[0] = not send_to_iterator(<PyObject*>iterator, <PyObject*>sent, &result)
    return take_over(result)


cdef object throw_through(Machine* machine, object iterator, object error, bint is_async_generator, bint* finished):
    # As in CPython, the delegate does not see the exception that this generator is handling.
    cdef ExceptionState* own = machine.state.exc_info
    # An asynchronous generator may await as it closes, so its delegate is thrown into like any other time.
    cdef bint is_closing = isinstance(error, GeneratorExit) and not is_async_generator
    machine.state.exc_info = own.previous_item
    try:
        method = closer_of(iterator) if is_closing else getattr(iterator, "throw", None)
        if method is not None:
            value, error = (method(), error) if is_closing else (method(error), None)
    except BaseException as raised:
        error = raised
    machine.state.exc_info = own
    finished[0] = error is not None
    if error is None:
        return value
    if isinstance(error, StopIteration):
        return error.value
    throw_in(machine, error)
    reraise_exception(take_error())


cdef object closer_of(object iterator):
    method = None
    try:
        method = getattr(iterator, "close", None)
    except BaseException as error:
        fs_restore_error(new_ref(<PyObject*>error))
        report_unraisable(<PyObject*>iterator)
    return method
