# Remembering an object without keeping it alive.

from cpython.object cimport Py_TPFLAGS_HEAPTYPE
from cpython.weakref cimport PyWeakref_NewRef

cdef extern from "Python.h":
    bint PyType_SUPPORTS_WEAKREFS(PyTypeObject*)


cdef inline bint is_weakly_referable(object obj) noexcept:
    return PyType_SUPPORTS_WEAKREFS(type_of(<PyObject*>obj))


cdef inline bint is_static_class(object obj) noexcept:
    """It never dies, so a hit can skip the weak reference."""
    return is_class(<PyObject*>obj) and not (<PyTypeObject*>obj).tp_flags & Py_TPFLAGS_HEAPTYPE


cdef inline bint is_dead(PyObject* ref) noexcept:
    return fs_refers_to(ref, <PyObject*>None)


cdef object referent_or_none(PyObject* ref):
    cdef PyObject* found = fs_referent(ref)
    return None if found == NULL else take_over(found)


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class Identity:
    """One particular object, held weakly if it allows that. An address alone proves nothing: it can be used again."""
    cdef PyObject* address
    cdef object holder
    cdef bint weak

    def __cinit__(self, obj):
        self.address = <PyObject*>obj
        self.weak = is_weakly_referable(obj) and not is_static_class(obj)
        self.holder = PyWeakref_NewRef(obj, None) if self.weak else obj

    def __repr__(self):
        obj = referent_or_none(<PyObject*>self.holder) if self.weak else self.holder
        if self.weak and obj is None:
            return "<collected>"
        return obj.__qualname__ if is_class(<PyObject*>obj) else repr(obj)


cdef inline bint is_identical(PyObject* identity, PyObject* obj) noexcept:
    return obj == (<Identity>identity).address and (
        not (<Identity>identity).weak or fs_refers_to(<PyObject*>(<Identity>identity).holder, obj)
    )


cdef inline bint is_gone(PyObject* identity) noexcept:
    return (<Identity>identity).weak and is_dead(<PyObject*>(<Identity>identity).holder)
