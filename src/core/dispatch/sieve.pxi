# The target for more combinations of classes than are worth a rule each. overloads/sieve.py has the reasons.

from cpython.long cimport PyLong_AsUnsignedLongLongMask


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class Sieve(Fork):
    """Looks each argument up alone in its site, or skips it if that is None.

    The targets there are sets of `width` bits, and the outcome is their intersection.
    """
    cdef tuple sites
    cdef bint fits_a_word

    def __cinit__(self, sites, Py_ssize_t width, grow):
        self.sites = tuple(sites)
        if not all(site is None or type(site) is CallSite for site in self.sites):
            raise TypeError("a sieve needs untyped sites")
        self.vectorcall = <vectorcallfunc>call_sieve
        self.fits_a_word, self.arms, self.grow = width <= 64, {}, grow


cdef inline object look_up_class(PyObject* site, Arguments argument):
    """`find_target` for one argument, with a short cut that counts no hit."""
    cdef int* readers = fs_begin_read()
    cdef RuleData* rule = likeliest_rule(<RuleTable*>fs_load(&active_cache(site).table), 0b1, argument, 1)
    cdef bint found = rule != NULL and simply_holds_for(0b1, rule, argument, 1) and rule.entry != NULL
    target = <object>rule.callee if found else None
    fs_end_read(readers)
    return target if found else find_target(site, argument, 1, NULL)


cdef PyObject* call_sieve(Sieve self, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    cdef uint64_t word = ~0ULL
    cdef Py_ssize_t position
    if len(self.sites) != count_arguments(PyVectorcall_NARGS(nargsf), kwnames):
        raise TypeError(f"this sieve takes {len(self.sites)} arguments")
    outcome = None
    for position in range(len(self.sites)):
        if tuple_item(<PyObject*>self.sites, position) != <PyObject*>None:
            bits = look_up_class(tuple_item(<PyObject*>self.sites, position), args + position)
            if self.fits_a_word:
                word &= PyLong_AsUnsignedLongLongMask(bits)
            else:
                outcome = bits if outcome is None else outcome & bits
    return take_arm(self, word if self.fits_a_word else outcome, args, nargsf, kwnames)


make_callable(Sieve)
