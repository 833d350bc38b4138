# Cells, which hold the variables that closures share. They are CPython's own, as `super()` and `type()` require.

cdef extern from "Python.h":
    ctypedef struct CellObject "PyCellObject":
        PyObject* ob_ref

    bint is_cell "PyCell_Check"(PyObject*)
    PyTypeObject PyCell_Type
    int write_cell "PyCell_Set"(object cell, PyObject* content) except -1

cdef SpareBlocks spare_cells
# Stands for the lack of a value.
cdef object NO_VALUE = object()


cdef inline PyObject* cell_content(PyObject* cell) noexcept:
    """Borrowed, or NULL. Without a GIL the caller must hold the cell's critical section."""
    return (<CellObject*>cell).ob_ref


cdef inline PyObject** place_in_cell(Word word) noexcept:
    """NULL unless this is a cell that may be used without a lock."""
    if FS_FREE_THREADED or unlikely(not is_pointer(word) or not is_cell(pointer_in(word))):
        return NULL
    return &(<CellObject*>pointer_in(word)).ob_ref


cdef inline object read_cell(object cell):
    with cython.critical_section(cell):
        return NO_VALUE if cell_content(<PyObject*>cell) == NULL else <object>cell_content(<PyObject*>cell)


cdef inline object checked_cell(object cell):
    if not is_cell(<PyObject*>cell):
        raise TypeError(f"expected a cell, not {type(cell).__qualname__!r}")
    return cell


cdef inline PyObject* free_cell(Frame* frame, int index) noexcept:
    return tuple_item(<PyObject*>(<Function>frame.function).closure, index)


cdef inline PyObject* empty_cell() noexcept:
    """NULL with an error."""
    cdef PyObject* cell = new_block(&spare_cells, &PyCell_Type)
    if likely(cell != NULL):
        (<CellObject*>cell).ob_ref = NULL
        start_tracking(cell)
    return cell


cdef Instruction* do_make_cell(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish(frame, pc, empty_cell())


cdef Instruction* do_free_cell(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish(frame, pc, new_ref(free_cell(frame, pc.b)))


cdef Instruction* do_load_cell(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    content = read_cell(checked_cell(<object>object_at(frame, pc.b)))
    if content is NO_VALUE:
        raise_unset(frame, register_at(pc.b), False)
    return finish_with(frame, pc, content)


cdef Instruction* do_load_free(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    content = read_cell(<object>free_cell(frame, pc.b))
    if content is NO_VALUE:
        raise_unset(frame, pc.b, True)
    return finish_with(frame, pc, content)


cdef int store_cell(object cell, object value) except -1:
    return write_cell(checked_cell(cell), <PyObject*>value)


cdef int clear_cell(object cell) except -1:
    return write_cell(checked_cell(cell), NULL)
