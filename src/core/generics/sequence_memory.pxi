# Allocating and freeing sequences, and showing their items to the collector.

cdef extern from "Python.h":
    PyObject* PyObject_Init(PyObject*, PyTypeObject*)
    void PyObject_GC_Track(void*)
    void PyObject_GC_UnTrack(void*)
    void PyObject_GC_Del(void*)
    void PyObject_ClearWeakRefs(PyObject*)

cdef enum:
    MOST_SPARE_SEQUENCES = 32

# Freed instances, kept for reuse as CPython keeps lists. Every instantiation has the same size. The GIL guards them.
cdef PyObject* spare_sequences[MOST_SPARE_SEQUENCES]
cdef int spare_count = 0


cdef inline object allocate_sequence(object cls, SequenceClass base):
    global spare_count
    if FS_FREE_THREADED or cls is not base or spare_count == 0:
        return allocate_instance(<PyTypeObject*>cls, 0)
    spare_count -= 1
    cdef PyObject* obj = PyObject_Init(spare_sequences[spare_count], <PyTypeObject*>cls)
    PyObject_GC_Track(obj)
    return take_over(obj)


cdef int traverse_sequence(PyObject* obj, visitproc visit, void* state) noexcept:
    cdef ItemBlock* block = &(<TypedSequence>obj).items
    cdef Py_ssize_t i
    cdef int status = fs_visit(<PyObject*>(<TypedSequence>obj).cls, visit, state)
    status = status or fs_visit((<TypedSequence>obj).lender, visit, state)
    if block.kind == KIND_REFERENCE:
        for i in range(block.length):
            if status:
                break
            status = visit(references_in(block)[i], state)
    return status


cdef int clear_sequence(PyObject* obj) noexcept:
    # Values stay, since an exported buffer may outlive this call.
    if (<TypedSequence>obj).items.kind == KIND_REFERENCE:
        clear_block(&(<TypedSequence>obj).items)
    return 0


cdef inline void release_contents(PyObject* obj) noexcept:
    PyObject_GC_UnTrack(obj)
    if FS_FREE_THREADED or (<PyObject**>(<char*>obj + slots_of(TypedSequence).tp_weaklistoffset))[0] != NULL:
        PyObject_ClearWeakRefs(obj)
    if (<TypedSequence>obj).lender == NULL:
        clear_block(&(<TypedSequence>obj).items)
    else:
        release_references(&(<TypedSequence>obj).lender, 1)
    xdecref(<PyObject*>(<TypedSequence>obj).cls)


cdef void free_sequence(PyObject* obj) noexcept:
    release_contents(obj)
    PyObject_GC_Del(obj)


cdef void free_instance_of_instantiation(PyObject* obj) noexcept:
    """Spares each instance the general deallocator of heap classes."""
    global spare_count
    cdef PyObject* cls = <PyObject*>type_of(obj)
    release_contents(obj)
    if not FS_FREE_THREADED and spare_count < MOST_SPARE_SEQUENCES and is_sequence_instantiation(<object>cls):
        spare_sequences[spare_count] = obj
        spare_count += 1
    else:
        PyObject_GC_Del(obj)
    decref(cls)


cdef void manage_items(object cls) noexcept:
    slots_of(cls).tp_traverse = traverse_sequence
    slots_of(cls).tp_clear = clear_sequence
    slots_of(cls).tp_dealloc = free_sequence


manage_items(TypedSequence)
