# The compiled parts of caches that stand in front of a resolver: by_type, by_value and singledispatch.

cdef enum:
    MOST_KEYS = 16


cdef enum KeyKind:
    KEY_VALUE
    KEY_TYPE
    KEY_REPORTED_CLASS


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class AskEachTime(Vectorcallable):
    """The general target: `resolver(*keys)(*args, **kwargs)`, with the keys taken from the arguments at `positions`.

    After `patience` calls it invalidates `lease`, so that a site which has settled goes back to specific rules.
    """
    cdef object resolver
    cdef KeyKind kind
    cdef Py_ssize_t positions[MOST_KEYS]
    cdef Py_ssize_t key_count
    cdef Assumption lease
    cdef uint64_t calls, patience

    def __cinit__(self, resolver, positions, str key not None, Assumption lease=None, uint64_t patience=0):
        self.vectorcall = <vectorcallfunc>ask_and_call
        self.resolver, self.lease, self.patience = resolver, lease, patience
        self.kind = <KeyKind><int>("value", "type", "__class__").index(key)
        for position in positions:
            if self.key_count == MOST_KEYS:
                raise ValueError(f"a resolver can take at most {MOST_KEYS} keys")
            self.positions[self.key_count] = position
            self.key_count += 1

    def __repr__(self):
        return "<ask the resolver on each call>"


cdef object ask_resolver(AskEachTime self, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef PyObject* keys[MOST_KEYS]
    cdef Py_ssize_t count = 0
    check_stack()
    if self.lease is not None and fs_add_word(&self.calls, 1) == self.patience:
        self.lease.invalidate()
    try:
        while count < self.key_count:
            key = argument_at(self.positions[count], args, nargsf, kwnames)
            if self.kind != KEY_VALUE:
                key = type(key) if self.kind == KEY_TYPE else key.__class__
            keys[count] = new_ref(<PyObject*>key)
            count += 1
        return call_object(<PyObject*>self.resolver, keys, count, NULL)
    finally:
        while count:
            count -= 1
            decref(keys[count])


cdef PyObject* ask_and_call(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    target = ask_resolver(<AskEachTime>self, args, nargsf, kwnames)
    return fs_call(<PyObject*>target, args, nargsf, kwnames)


make_callable(AskEachTime)


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class Finder(CallSite):
    """A site that returns its target instead of calling it. It is its binder's `dispatch`."""

    def __cinit__(self):
        self.vectorcall = <vectorcallfunc>find_resolved

    def __reduce__(self):
        return getattr, (self.binder, "dispatch")


cdef object find_resolved(PyObject* site, Arguments args, size_t nargsf, PyObject* kwnames):
    target = find_target(site, args, nargsf, kwnames)
    return ask_resolver(<AskEachTime>target, args, nargsf, kwnames) if type(target) is AskEachTime else target


make_callable(Finder)
