# Facts that rules rely on and that someone else withdraws.

from _abc import get_cache_token

cdef uint64_t invalidation_clock = 0
cdef uint64_t* abc_counter = fs_abc_counter(__import__("_abc"), get_cache_token())


cdef class Assumption:
    """A fact that rules can rely on, through `Guard.assuming`, until someone says that it has changed."""
    cdef uint64_t invalidated_at
    cdef readonly str name
    cdef object __weakref__

    def __init__(self, str name not None = ""):
        self.name = name

    cpdef invalidate(self):
        """End the rules that assumed this, those being bound included. Later rules can assume it again."""
        fs_begin_write()
        fs_store_word(&self.invalidated_at, fs_add_word(&invalidation_clock, 1))
        fs_end_reorder()

    def __repr__(self):
        return f"Assumption({self.name!r})"
