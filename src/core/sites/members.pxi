# Looking a name up in a class, and recognising the result later without keeping it alive.

from cpython.dict cimport PyDict_Values
from cpython.type cimport PyType_Modified

cdef extern from "Python.h":
    ctypedef struct SlotWrapper "PyWrapperDescrObject":
        void* d_wrapped
    unsigned long Py_TPFLAGS_IMMUTABLETYPE
    PyTypeObject PyWrapperDescr_Type
    bint PyObject_IS_GC(PyObject*)
    object PyObject_GenericGetAttr(object, object)

cdef enum:
    MOST_TRACES = 64

cdef object NO_MEMBER = object()


cdef inline bint is_mutable_class(object cls) noexcept:
    return not slots_of(cls).tp_flags & Py_TPFLAGS_IMMUTABLETYPE


cdef inline tuple ancestry_of(object cls):
    cdef PyObject* mro = <PyObject*>fs_load(&slots_of(cls).tp_mro)
    # A metaclass's mro() sees the class before it has one.
    return () if mro == NULL else <tuple>mro


cdef object find_member(object cls, object name):
    """Goes past CPython's method cache, which would use up one of the class's tags."""
    for base in ancestry_of(cls):
        member = fs_class_dict(<PyTypeObject*>base).get(name, NO_MEMBER)
        if member is not NO_MEMBER:
            return member
    return NO_MEMBER


def class_lookup(cls, str name not None, default=None, /):
    """What the class or a base holds under `name`, as Python finds a special method: no descriptor runs."""
    if not is_class(<PyObject*>cls):
        raise TypeError(f"only a class has members, and {cls!r} is not one")
    member = find_member(cls, name)
    return default if member is NO_MEMBER else member


def retire_version_tags(cls, /):
    """Ends whatever an instruction remembers of the class and its subclasses, but for those that cannot change."""
    subclasses = type.__subclasses__(cls)
    if is_mutable_class(cls):
        PyType_Modified(<type>cls)
        return
    for subclass in subclasses:
        retire_version_tags(subclass)


cdef bint has_member(object cls, object wanted) except -1:
    for base in ancestry_of(cls):
        if is_mutable_class(base):
            for member in PyDict_Values(fs_class_dict(<PyTypeObject*>base)):
                if member is wanted or type(member) in (staticmethod, classmethod) and member.__func__ is wanted:
                    return True
    return False


cdef void* wrapped_slot(object member) noexcept:
    return (<SlotWrapper*><PyObject*>member).d_wrapped if type_of(<PyObject*>member) == &PyWrapperDescr_Type else NULL


cdef bint has_plain_class_member(object cls) except -1:
    return find_member(cls, "__class__") is find_member(object, "__class__")


def reports_own_class(cls):
    """Whether `obj.__class__` is `type(obj)` for every instance, as it is not for proxies and mocks."""
    return is_class(<PyObject*>cls) and has_plain_class_member(cls) and (
        wrapped_slot(find_member(cls, "__getattribute__")) == <void*>PyObject_GenericGetAttr
    )


# A property, a slot or a list takes no weak reference, yet can keep its class alive. Such a member is recognised by
# its trace: its address and class, then the traces of its parts. Whatever has the same trace is as good as the same.

cdef struct Trace:
    int length
    PyObject* objects[MOST_TRACES]
    bint by_address[MOST_TRACES]


cdef int extend_trace(PyObject* obj, void* state) noexcept:
    cdef Trace* trace = <Trace*>state
    if trace.length == MOST_TRACES:
        return 1
    cdef bint by_address = PyObject_IS_GC(obj) and not PyType_SUPPORTS_WEAKREFS(type_of(obj))
    trace.by_address[trace.length] = by_address
    trace.objects[trace.length] = new_ref(obj)
    trace.length += 1
    return by_address and (
        extend_trace(<PyObject*>type_of(obj), state) or fs_traverse(obj, <visitproc>extend_trace, state)
    )


cdef void release_trace(Trace* trace) noexcept:
    cdef int i
    for i in range(trace.length):
        decref(trace.objects[i])


cdef tuple trace_of(object member):
    """The member's trace as addresses and identities, or None if it is too long or cannot be taken."""
    cdef Trace trace
    cdef int i
    trace.length = 0
    try:
        if extend_trace(<PyObject*>member, &trace):
            return None
        return tuple([
            <uintptr_t>trace.objects[i] if trace.by_address[i] else Identity(<object>trace.objects[i])
            for i in range(trace.length)
        ])
    finally:
        release_trace(&trace)


cdef bint has_trace(object member, tuple expected) except -1:
    cdef Trace trace
    cdef int i
    trace.length = 0
    try:
        if expected is None or extend_trace(<PyObject*>member, &trace) or trace.length != len(expected):
            return False
        for i in range(trace.length):
            if type(expected[i]) is Identity:
                if not is_identical(<PyObject*>expected[i], trace.objects[i]):
                    return False
            elif <uintptr_t>expected[i] != <uintptr_t>trace.objects[i]:
                return False
        return True
    finally:
        release_trace(&trace)
