# The iterator over an array or vector, in either direction.

cdef ItemBlock NO_ITEMS


@cython.final
@cython.freelist(8)
@cython.internal
@cython.no_gc_clear
cdef class SequenceIterator:
    cdef TypedSequence sequence  # kept to the end, so that a second thread never finds it gone
    cdef Py_ssize_t index        # negative once it is exhausted
    cdef Py_ssize_t step
    cdef ItemBlock* unlocked     # its items if next_item may read them, or else NO_ITEMS
    cdef PyObject* spare_ints[2]  # two, since a loop's variable still holds the last one

    def __cinit__(self) -> None:
        self.index, self.unlocked = -1, &NO_ITEMS

    def __dealloc__(self) -> None:
        xdecref(self.spare_ints[0])
        xdecref(self.spare_ints[1])

    def __iter__(self) -> object:
        return self

    def __next__(self) -> object:
        cdef Py_ssize_t index = self.index
        if likely(index >= 0):
            item = item_at(self.sequence, index)
            if likely(item is not NO_ITEM):
                self.index = index + self.step
                return item
            self.index = -1
        raise StopIteration

    def __length_hint__(self) -> int:
        if not 0 <= self.index < self.sequence.items.length:
            return 0
        return self.index + 1 if self.step < 0 else self.sequence.items.length - self.index

    def __reduce__(self) -> tuple:
        return reversed if self.step < 0 else iter, (self.sequence,), self.index

    def __setstate__(self, Py_ssize_t index, /) -> None:
        if self.sequence is not None:
            self.index = index


cdef PyObject* (*general_next)(PyObject*) noexcept
general_next = slots_of(SequenceIterator).tp_iternext


cdef PyObject* next_item(PyObject* iterator) noexcept:
    """__next__ with a short cut, as in sequence_slots.pxi."""
    cdef Py_ssize_t index = (<SequenceIterator>iterator).index
    cdef ItemBlock* block = (<SequenceIterator>iterator).unlocked
    if unlikely(<size_t>index >= <size_t>block.length):
        return general_next(iterator)
    (<SequenceIterator>iterator).index = index + (<SequenceIterator>iterator).step
    if block.kind == KIND_REFERENCE:
        return new_ref(references_in(block)[index])
    cdef Scalar value = load_scalar(block.kind, item_place(block, index))
    if block.kind < KIND_UINT64:
        return fs_recycled_int(value.i, &(<SequenceIterator>iterator).spare_ints[index & 1])
    return new_scalar_box(block.kind, value)


slots_of(SequenceIterator).tp_iternext = next_item


cdef inline SequenceIterator iterate_items(TypedSequence sequence, Py_ssize_t index, Py_ssize_t step):
    cdef SequenceIterator iterator = SequenceIterator.__new__(SequenceIterator)
    iterator.sequence, iterator.index, iterator.step = sequence, index, step
    if can_read_unlocked(sequence.items.kind, sequence.growable):
        iterator.unlocked = &sequence.items
    return iterator
