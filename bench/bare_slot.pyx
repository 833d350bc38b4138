# cython: language_level=3, freethreading_compatible=True, boundscheck=False, wraparound=False
"""The floor for indexing: a C subscript slot that does nothing but return an object."""


cdef class BareSlot:
    cdef object item

    def __getitem__(self, _key):
        return self.item
