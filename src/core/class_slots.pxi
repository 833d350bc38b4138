# The fields of a class, which the core reads and fills in by hand, since Cython has no syntax for them.

ctypedef PyObject* (*BinarySlot)(PyObject*, PyObject*) noexcept

cdef extern from "Python.h":
    unsigned long Py_TPFLAGS_HAVE_VECTORCALL

    ctypedef struct MappingSlots "PyMappingMethods":
        BinarySlot mp_subscript
        void* mp_length

    ctypedef struct ClassSlots "PyTypeObject":
        Py_ssize_t tp_basicsize
        unsigned long tp_flags
        ClassSlots* tp_base
        PyObject* tp_mro
        PyObject* tp_dict
        Py_ssize_t tp_weaklistoffset
        void* tp_as_sequence
        const char* tp_name
        void* tp_new
        void* tp_call
        void* tp_iter
        void* tp_getattro
        void* tp_setattro
        void* tp_finalize
        object (*tp_descr_get)(object, PyObject*, PyObject*)
        void* tp_descr_set
        MappingSlots* tp_as_mapping
        PyObject* (*tp_iternext)(PyObject*) noexcept
        PyObject* (*tp_richcompare)(PyObject*, PyObject*, int) noexcept
        Py_hash_t (*tp_hash)(PyObject*) noexcept
        vectorcallfunc tp_vectorcall
        int (*tp_traverse)(PyObject*, visitproc, void*) noexcept
        int (*tp_clear)(PyObject*) noexcept
        void (*tp_dealloc)(PyObject*) noexcept

    # A zeroed instance, made without running __cinit__. Its object attributes are NULL, not None.
    object allocate_instance "PyType_GenericAlloc"(PyTypeObject* cls, Py_ssize_t zero)


cdef inline ClassSlots* class_slots(PyTypeObject* cls) noexcept:
    return <ClassSlots*>cls


cdef inline ClassSlots* slots_of(object cls) noexcept:
    return <ClassSlots*><PyObject*>cls
