# The iterator over an array or vector, in either direction.


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class SequenceIterator:
    cdef TypedSequence sequence  # kept to the end, so that a second thread never finds it gone
    cdef Py_ssize_t index        # negative once it is exhausted
    cdef Py_ssize_t step

    def __cinit__(self) -> None:
        self.index = -1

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


cdef inline SequenceIterator iterate_items(TypedSequence sequence, Py_ssize_t index, Py_ssize_t step):
    cdef SequenceIterator iterator = SequenceIterator.__new__(SequenceIterator)
    iterator.sequence, iterator.index, iterator.step = sequence, index, step
    return iterator
