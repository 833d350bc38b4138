# Cells, which hold the variables that closures share.

# What an empty cell holds.
cdef object NO_VALUE = object()


@cython.final
cdef class Cell:
    """The storage of one variable that compiled functions share. `value` reads, writes and deletes it."""

    cdef object content

    def __cinit__(self):
        self.content = NO_VALUE

    def __init__(self, value: object = NO_VALUE, /) -> None:
        write_cell(self, value)

    def __dealloc__(self):
        cdef PyObject* content = new_ref(<PyObject*>self.content)
        self.content = None
        release_nested(content)

    @property
    def value(self) -> object:
        content = read_cell(self)
        if content is NO_VALUE:
            raise AttributeError("the cell is empty")
        return content

    @value.setter
    def value(self, value: object) -> None:
        write_cell(self, value)

    @value.deleter
    def value(self) -> None:
        write_cell(self, NO_VALUE)

    def __reduce__(self) -> tuple:
        # The content comes after the cell, since it may be a function that holds the cell.
        content = read_cell(self)
        return Cell, (), None if content is NO_VALUE else (None, {"value": content})


cdef inline object read_cell(Cell cell):
    with cython.critical_section(cell):
        return cell.content


cdef inline void write_cell(Cell cell, object value) noexcept:
    with cython.critical_section(cell):
        _released_after_the_section = cell.content
        cell.content = value


cdef inline Cell cell_at(Frame* frame, int32_t offset):
    cell = <object>object_at(frame, offset)
    if type(cell) is not Cell:
        raise TypeError(f"expected a cell, not {type(cell).__qualname__!r}")
    return <Cell>cell


cdef inline PyObject* free_cell(Frame* frame, int index) noexcept:
    return tuple_item(<PyObject*>(<Function>frame.function).closure, index)


cdef Instruction* do_make_cell(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish_with(frame, pc, Cell.__new__(Cell))


cdef Instruction* do_free_cell(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish(frame, pc, new_ref(free_cell(frame, pc.b)))


cdef Instruction* do_load_cell(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    content = read_cell(cell_at(frame, pc.b))
    if content is NO_VALUE:
        raise_unset(frame, register_at(pc.b), False)
    return finish_with(frame, pc, content)


cdef Instruction* do_load_free(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    content = read_cell(<Cell>free_cell(frame, pc.b))
    if content is NO_VALUE:
        raise_unset(frame, pc.b, True)
    return finish_with(frame, pc, content)


cdef int store_cell(object cell, object value) except -1:
    write_cell(<Cell?>cell, value)
    return 0


cdef int clear_cell(object cell) except -1:
    return store_cell(cell, NO_VALUE)
