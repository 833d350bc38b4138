# The iterator over an array or vector, in either direction.

ctypedef PyObject* (*BoxFunction)(PyObject* iterator, char* data, Py_ssize_t index) noexcept

cdef fused StoredInteger:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t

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
    cdef BoxFunction box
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
    return (<SequenceIterator>iterator).box(iterator, block.data, index)


cdef PyObject* box_reference(PyObject* _iterator, char* data, Py_ssize_t index) noexcept:
    return new_ref((<PyObject**>data)[index])


cdef PyObject* box_any_scalar(PyObject* iterator, char* _data, Py_ssize_t index) noexcept:
    return box_item((<SequenceIterator>iterator).unlocked, index)


cdef PyObject* box_integer(PyObject* _iterator, StoredInteger* data, Py_ssize_t index) noexcept:
    return fs_new_int(data[index])


cdef PyObject* recycle_integer(PyObject* iterator, StoredInteger* data, Py_ssize_t index) noexcept:
    """Writes over an earlier int that all others have let go of, as zip does with its tuple."""
    cdef int64_t number = data[index]
    if not fs_suits_roomy_int(number):
        return fs_new_int(number)
    cdef PyObject** spare = &(<SequenceIterator>iterator).spare_ints[index & 1]
    if likely(spare[0] != NULL and reference_count(spare[0]) == 1):
        return new_ref(fs_write_int(spare[0], number))
    if spare[0] == NULL:
        return new_spare_int(spare, number)
    # Whoever iterates keeps the ints.
    (<SequenceIterator>iterator).box = <BoxFunction>box_integer[StoredInteger]
    return fs_new_int(number)


cdef PyObject* new_spare_int(PyObject** spare, int64_t number) noexcept:
    spare[0] = fs_new_roomy_int(number)
    return NULL if spare[0] == NULL else new_ref(spare[0])


cdef inline BoxFunction box_function_for(StoredInteger* _sample) noexcept:
    return <BoxFunction>box_integer[StoredInteger] if FS_FREE_THREADED else <BoxFunction>recycle_integer[StoredInteger]


cdef BoxFunction[13] BOX_FUNCTIONS  # by kind
BOX_FUNCTIONS[<int>KIND_REFERENCE] = box_reference
BOX_FUNCTIONS[<int>KIND_INT8] = box_function_for(<int8_t*>NULL)
BOX_FUNCTIONS[<int>KIND_INT16] = box_function_for(<int16_t*>NULL)
BOX_FUNCTIONS[<int>KIND_INT32] = box_function_for(<int32_t*>NULL)
BOX_FUNCTIONS[<int>KIND_INT64] = box_function_for(<int64_t*>NULL)
BOX_FUNCTIONS[<int>KIND_UINT8] = box_function_for(<uint8_t*>NULL)
BOX_FUNCTIONS[<int>KIND_UINT16] = box_function_for(<uint16_t*>NULL)
BOX_FUNCTIONS[<int>KIND_UINT32] = box_function_for(<uint32_t*>NULL)
slots_of(SequenceIterator).tp_iternext = next_item


cdef inline SequenceIterator iterate_items(TypedSequence sequence, Py_ssize_t index, Py_ssize_t step):
    cdef SequenceIterator iterator = SequenceIterator.__new__(SequenceIterator)
    iterator.sequence, iterator.index, iterator.step = sequence, index, step
    if can_read_unlocked(sequence.items.kind, sequence.growable):
        iterator.unlocked = &sequence.items
        iterator.box = BOX_FUNCTIONS[<int>sequence.items.kind]
        if iterator.box == NULL:
            iterator.box = box_any_scalar
    return iterator
