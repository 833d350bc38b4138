# cython: language_level=3, freethreading_compatible=True, boundscheck=False, wraparound=False
"""The floors for indexing: C subscript slots that check nothing."""


cdef class BareSlot:
    """Returns the item."""

    cdef tuple items

    def __init__(self, items):
        self.items = tuple(items)

    def __getitem__(self, key):
        return self.items[<Py_ssize_t>key]


cdef class EmptySlot:
    """Does not even look at the index, and so touches no item."""

    def __getitem__(self, _key):
        return None
