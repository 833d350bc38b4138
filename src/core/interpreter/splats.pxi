# Gathers starred items and arguments, and builds dicts, with Python's errors.

cdef extern from "Python.h":
    int update_dict "PyDict_Update"(object, object) except -1


cdef inline bint is_iterable(object value) noexcept:
    return class_slots(type_of(<PyObject*>value)).tp_iter != NULL or is_sequence(value)


cdef str name_of_callee(object callee):
    qualname = getattr(callee, "__qualname__", NO_VALUE)
    if qualname is NO_VALUE:
        return str(callee)
    module = getattr(callee, "__module__", None)
    return f"{qualname}()" if module is None or module == "builtins" else f"{module}.{qualname}()"


cdef int append_items(object items, object iterable) except -1:
    if not is_iterable(iterable):
        raise TypeError(f"Value after * must be an iterable, not {name_of_class(iterable)}")
    (<list?>items).extend(iterable)
    return 0


cdef int append_arguments(object items, object iterable, object callee) except -1:
    if PY_VERSION_HEX < 0x030F0000 and not is_iterable(iterable):
        raise TypeError(f"{name_of_callee(callee)} argument after * must be an iterable, not {name_of_class(iterable)}")
    return append_items(items, iterable)


cdef int add_keywords(object keywords, object mapping, object callee) except -1:
    if type(mapping) is dict and not keywords:
        return update_dict(keywords, mapping)
    if not hasattr(mapping, "keys"):
        subject = f"{name_of_callee(callee)} argument" if PY_VERSION_HEX < 0x030F0000 else "Value"
        raise TypeError(f"{subject} after ** must be a mapping, not {name_of_class(mapping)}")
    # As in CPython, a subclass of dict is read directly unless it has an order of its own.
    if isinstance(mapping, dict) and type(mapping).__iter__ is dict.__iter__:
        mapping = dict.copy(mapping)
    for name in list(mapping.keys()):
        if name in keywords:
            raise TypeError(f"{name_of_callee(callee)} got multiple values for keyword argument '{name}'")
        keywords[name] = mapping[name]
    return 0


cdef int add_entries(object entries, object mapping) except -1:
    if not isinstance(mapping, dict) and not hasattr(mapping, "keys"):
        raise TypeError(f"'{name_of_class(mapping)}' object is not a mapping")
    return update_dict(<dict?>entries, mapping)


def dict_of(*entries: object) -> dict:
    """A dict display, given a 1-tuple for each mapping that is merged in, and a pair for each other entry."""
    cdef dict made = {}
    for entry in entries:
        if len(entry) == 1:
            add_entries(made, (<tuple?>entry)[0])
        else:
            key, value = entry
            made[key] = value
    return made


cdef Instruction* do_make_dict(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef int i
    cdef dict made = {}
    for i in range(0, pc.d - 1, 2):
        made[<object>object_at(frame, pc.listed[i] & ~1)] = <object>object_at(frame, pc.listed[i + 1] & ~1)
    drop_listed(frame, pc)
    return finish_with(frame, pc, made)
