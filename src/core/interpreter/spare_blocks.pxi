# The memory of dead objects, kept for the next of their size.

cdef enum:
    MOST_SPARE_BLOCKS = 2000  # as many as CPython keeps of tuples

cdef extern from "Python.h":
    PyObject* init_object "PyObject_Init"(PyObject*, PyTypeObject*)
    PyObject* new_untracked "_PyObject_GC_New"(PyTypeObject*)
    void start_tracking "PyObject_GC_Track"(PyObject*)

# The memory of dead containers of one size, linked through the word after the header. There is none without a GIL.
cdef struct SpareBlocks:
    PyObject* first
    int count


cdef inline PyObject* new_block(SpareBlocks* spares, PyTypeObject* cls) noexcept:
    """An untracked object whose fields are not yet set, or NULL with an error."""
    cdef PyObject* block = spares.first
    if block == NULL:
        return new_untracked(cls)
    spares.first, spares.count = (<PyObject**>(block + 1))[0], spares.count - 1
    return init_object(block, cls)


cdef inline void keep_block(SpareBlocks* spares, PyObject* block) noexcept:
    """Ends the freeing of an untracked object that has had no finalizer."""
    if FS_FREE_THREADED or spares.count == MOST_SPARE_BLOCKS:
        PyObject_GC_Del(block)
    else:
        (<PyObject**>(block + 1))[0] = spares.first
        spares.first, spares.count = block, spares.count + 1
