# The slots of a class that generics fill in by hand, since Cython has no syntax for them.

from cpython.object cimport visitproc
from cpython.sequence cimport PySequence_Fast_ITEMS

ctypedef PyObject* (*BinarySlot)(PyObject*, PyObject*) noexcept

cdef extern from "Python.h":
    unsigned long Py_TPFLAGS_HAVE_VECTORCALL

    ctypedef struct MappingSlots "PyMappingMethods":
        BinarySlot mp_subscript
        void* mp_length

    ctypedef struct ClassSlots "PyTypeObject":
        Py_ssize_t tp_basicsize
        unsigned long tp_flags
        PyObject* tp_mro
        Py_ssize_t tp_weaklistoffset
        void* tp_as_sequence
        const char* tp_name
        void* tp_new
        void* tp_call
        void* tp_iter
        void* tp_getattro
        void* tp_setattro
        void* tp_descr_get
        void* tp_descr_set
        MappingSlots* tp_as_mapping
        PyObject* (*tp_iternext)(PyObject*) noexcept
        vectorcallfunc tp_vectorcall
        int (*tp_traverse)(PyObject*, visitproc, void*) noexcept
        int (*tp_clear)(PyObject*) noexcept
        void (*tp_dealloc)(PyObject*) noexcept

    # A zeroed instance, made without running __cinit__. Its object attributes are NULL, not None.
    object allocate_instance "PyType_GenericAlloc"(PyTypeObject* cls, Py_ssize_t zero)

cdef extern from *:
    # Hands a new reference, or NULL for an error, over to Cython.
    object take_over "(PyObject *)"(PyObject* new_reference)


cdef inline ClassSlots* class_slots(PyTypeObject* cls) noexcept:
    return <ClassSlots*>cls


cdef inline ClassSlots* slots_of(object cls) noexcept:
    return <ClassSlots*><PyObject*>cls


cdef inline Arguments items_of(object list_or_tuple) noexcept:
    return <Arguments>PySequence_Fast_ITEMS(list_or_tuple)


cdef dict keywords_of(Arguments args, Py_ssize_t nargs, PyObject* kwnames):
    return {} if kwnames == NULL else {name: <object>args[nargs + i] for i, name in enumerate(<tuple>kwnames)}


cdef inline int check_stack() except -1:
    if unlikely(fs_stack_is_low()):
        fs_raise_stack_overflow()
    return 0
