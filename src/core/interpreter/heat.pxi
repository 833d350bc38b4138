# What the core does for tiering.

@cython.final
@cython.no_gc
cdef class Lifeline:
    """An object that the collector does not know of, so weak references to it last until it is really freed."""

    cdef object __weakref__
