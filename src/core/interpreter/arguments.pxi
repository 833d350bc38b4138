# Binds the arguments of a call to the parameters of a compiled function, as Python does.

cdef Frame* bind_arguments(Function function, Arguments args, Py_ssize_t count, PyObject* names) except NULL:
    """A new frame for the call."""
    prepare_code(function.code)
    note_step(function.code, True)
    cdef Frame* frame = new_frame(function.body, <PyObject*>function)
    if frame == NULL:
        return NULL
    cdef bint fits = False
    try:
        fits = fill_parameters(function, object_registers(frame), args, count, () if names == NULL else <tuple>names)
    finally:
        if not fits:
            release_frame(frame)
    if not fits:
        raise_wrong_arguments(function, args, count, names)
    return frame


cdef bint fill_parameters(Function function, Word* registers, Arguments args, Py_ssize_t count, tuple names) except -1:
    cdef Code code = function.code
    cdef Py_ssize_t i, index, named = code.positional + code.keyword_only
    cdef dict surplus = {} if code.has_double_star else None
    for i in range(min(count, code.positional)):
        registers[i] = word_of(new_ref(args[i]))
    if code.has_star:
        rest = tuple_of(args + code.positional, max(count - code.positional, 0))
        registers[named] = word_of(new_ref(<PyObject*>rest))
    elif count > code.positional:
        return False
    if surplus is not None:
        registers[named + code.has_star] = word_of(new_ref(<PyObject*>surplus))
    for i, name in enumerate(names):
        index = find_parameter(code, name)
        if index == named and surplus is not None:
            surplus[name] = <object>args[count + i]
        elif index == named or registers[index] != UNSET:
            return False
        else:
            registers[index] = word_of(new_ref(args[count + i]))
    for i in range(min(count, code.positional), named):
        if registers[i] == UNSET:
            default = default_of(function, i)
            if default is NO_VALUE:
                return False
            registers[i] = word_of(new_ref(<PyObject*>default))
    return True


cdef Py_ssize_t find_parameter(Code code, object name) except -1:
    """The index of the parameter that takes a keyword, or the number of named parameters."""
    cdef Py_ssize_t index, named = len(code.parameter_names)
    for index in range(code.positional_only, named):
        if code.parameter_names[index] is name:
            return index
    if not isinstance(name, str):
        raise TypeError("keywords must be strings")
    for index in range(code.positional_only, named):
        if code.parameter_names[index] == name:
            return index
    return named


cdef object default_of(Function function, Py_ssize_t index):
    if index >= function.code.positional:
        by_name = function.__kwdefaults__
        return NO_VALUE if by_name is None else by_name.get(function.code.parameter_names[index], NO_VALUE)
    with cython.critical_section(function):
        defaults = function.defaults
    if defaults is None:
        return NO_VALUE
    index += tuple_size(<PyObject*>defaults) - function.code.positional
    return NO_VALUE if index < 0 else <object>tuple_item(<PyObject*>defaults, index)


cdef int raise_wrong_arguments(Function function, Arguments args, Py_ssize_t count, PyObject* names) except -1:
    keywords = {} if names == NULL else dict(zip(<tuple>names, tuple_of(args + count, tuple_size(names))))
    raise ask_errors(function.code, "wrong_arguments", (function, tuple_of(args, count), keywords))
