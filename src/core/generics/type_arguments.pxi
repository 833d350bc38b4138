# Type arguments: what one is called, and which objects are instances of it.

from cpython.object cimport Py_TPFLAGS_HEAPTYPE, PyObject_IsInstance, PyObject_IsSubclass

cdef object ABC_META = __import__("abc").ABCMeta


cdef inline bint is_plain_argument(object argument) noexcept:
    """Whether it stands for itself alone, unlike `list[int]` or `int | None`, which are made anew each time."""
    return is_class(<PyObject*>argument) or type(argument) is Instantiation


cdef bint needs_resolving(tuple arguments) except -1:
    for argument in arguments:
        if not is_plain_argument(argument):
            return True
    return False


cdef bint is_immortal_argument(object argument) noexcept:
    if not is_class(<PyObject*>argument):
        return False
    return is_scalar_kind(kind_of(argument)) or not slots_of(argument).tp_flags & Py_TPFLAGS_HEAPTYPE


cdef str name_of_type(object argument):
    check_stack()
    if argument is type(None):
        return "None"
    if is_class(<PyObject*>argument) and argument.__module__ == "numpy":  # Its int32 is a reference type, unlike ours.
        return f"numpy.{argument.__qualname__}"
    return argument.__qualname__ if is_class(<PyObject*>argument) else repr(argument)


cdef str name_of_types(tuple arguments):
    return ", ".join([name_of_type(argument) for argument in arguments])


@cython.final
@cython.internal
cdef class InstanceTest:
    """The check that shared code makes against a real type argument."""

    cdef bint passes_all
    cdef PyTypeObject* usual  # the first class, borrowed
    cdef tuple nominal        # classes that an instance's class must inherit from; a forged __class__ does not count
    cdef tuple virtual        # classes whose metaclass decides


cdef InstanceTest instance_test(object argument):
    cdef InstanceTest test = InstanceTest.__new__(InstanceTest)
    classes = generics_module("arguments").classes_of(argument) if is_special_form(argument) else (argument,)
    test.nominal = tuple([cls for cls in classes if has_plain_instances(cls)])
    test.virtual = tuple([cls for cls in classes if not has_plain_instances(cls)])
    test.passes_all = object in test.nominal
    test.usual = <PyTypeObject*>classes[0]
    return test


cdef bint is_special_form(object argument) except -1:
    # typing.Any is a class.
    return not is_class(<PyObject*>argument) or getattr(argument, "__module__", None) == "typing"


cdef bint has_plain_instances(object cls) except -1:
    if not is_class(<PyObject*>cls):
        raise TypeError(f"{cls!r} is not a class")
    for base in type(cls).__mro__:
        if "__instancecheck__" in vars(base):
            return base is type
    return False


cdef inline bint class_plainly_passes(InstanceTest test, PyTypeObject* cls) noexcept:
    """Runs no Python code. False means that it cannot tell."""
    cdef Py_ssize_t i
    if likely(cls == test.usual) or test.passes_all:
        return True
    for i in range(tuple_size(<PyObject*>test.nominal)):
        if is_subtype(cls, <PyTypeObject*>tuple_item(<PyObject*>test.nominal, i)):
            return True
    return False


cdef inline bint is_instance_of(InstanceTest test, object obj) except -1:
    return class_plainly_passes(test, type_of(<PyObject*>obj)) or PyObject_IsInstance(obj, test.virtual)


cdef bint passes_by_class(InstanceTest test, object cls) except -1:
    """Whether an ABC vouches for every instance of `cls`. It never takes that back."""
    for virtual in test.virtual:
        if type(virtual) is ABC_META and PyObject_IsSubclass(cls, virtual):
            return True
    return False
