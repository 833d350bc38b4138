# The floor for dispatch: a C hash table from class to function, called through vectorcall, that checks nothing else.

from cpython.object cimport PyObject, PyTypeObject
from libc.stdint cimport uintptr_t

cdef extern from "Python.h":
    ctypedef PyObject* const* Arguments "PyObject *const *"
    ctypedef struct TypeLayout "PyTypeObject":
        unsigned long tp_flags
        Py_ssize_t tp_vectorcall_offset
        void* tp_call
    unsigned long Py_TPFLAGS_HAVE_VECTORCALL, Py_TPFLAGS_METHOD_DESCRIPTOR
    object PyObject_Vectorcall(PyObject*, Arguments, size_t, PyObject*)
    object PyVectorcall_Call(object, object, object)
    object PyMethod_New(object, object)
    PyTypeObject* Py_TYPE(PyObject*)

cdef enum:
    SIZE = 1024


cdef class BareTable:
    cdef void* vectorcall
    cdef void* classes[SIZE]
    cdef PyObject* functions[SIZE]
    cdef Py_ssize_t position
    cdef object table

    def __cinit__(self, dict table, Py_ssize_t position=0):
        cdef size_t i
        self.vectorcall, self.position, self.table = <void*>call, position, table
        for cls, function in table.items():
            i = slot_of(self, <void*>cls)
            self.classes[i], self.functions[i] = <void*>cls, <PyObject*>function

    def __get__(self, instance, _owner):
        return self if instance is None else PyMethod_New(self, instance)


cdef inline size_t slot_of(BareTable table, void* cls) noexcept:
    cdef size_t i = (<uintptr_t>cls * 0x9E3779B97F4A7C15ULL) >> 54
    while table.classes[i] != cls and table.classes[i] != NULL:
        i = (i + 1) % SIZE
    return i


cdef object call(BareTable self, Arguments args, size_t nargsf, PyObject* kwnames):
    return PyObject_Vectorcall(self.functions[slot_of(self, Py_TYPE(args[self.position]))], args, nargsf, kwnames)


cdef BareTable sample = BareTable({})
cdef TypeLayout* layout = <TypeLayout*><PyObject*>BareTable
layout.tp_vectorcall_offset = <char*>&sample.vectorcall - <char*><PyObject*>sample
layout.tp_call = <void*>PyVectorcall_Call
layout.tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR
