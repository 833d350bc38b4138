# Targets that the core provides, and calling conventions that they share.

from cpython.mem cimport PyMem_Free, PyMem_Malloc

cdef enum:
    SMALL_CALL = 8


cdef inline Py_ssize_t count_arguments(Py_ssize_t nargs, PyObject* kwnames) noexcept:
    return nargs if kwnames == NULL else nargs + tuple_size(kwnames)


cdef tuple tuple_of(Arguments args, Py_ssize_t nargs):
    return tuple([<object>args[i] for i in range(nargs)])


cdef inline object argument_at(Py_ssize_t position, Arguments args, size_t nargsf, PyObject* kwnames):
    if <size_t>position >= <size_t>count_arguments(PyVectorcall_NARGS(nargsf), kwnames):
        raise TypeError(f"the call has no argument {position} to dispatch on")
    return <object>args[position]


cdef PyObject* call_with_receiver(
    PyObject* function, PyObject* receiver, Arguments args, size_t nargsf, PyObject* kwnames
) noexcept:
    """`function(receiver, *args, **kwargs)`, without a bound method."""
    cdef Py_ssize_t nargs = PyVectorcall_NARGS(nargsf), count = count_arguments(nargs, kwnames), i
    cdef PyObject* small[SMALL_CALL]
    cdef PyObject** longer = small
    if count >= SMALL_CALL:
        longer = <PyObject**>PyMem_Malloc((count + 1) * sizeof(PyObject*))
        if longer == NULL:
            return raise_no_memory()
    longer[0] = receiver
    for i in range(count):
        longer[i + 1] = args[i]
    cdef PyObject* result = fs_call(function, longer, nargs + 1, kwnames)
    if longer != small:
        PyMem_Free(longer)
    return result


@cython.internal
@cython.no_gc_clear
@cython.trashcan(True)
cdef class Vectorcallable:
    """The base of the core's callable classes. Each must also pass through `make_callable`."""
    cdef vectorcallfunc vectorcall


cdef int make_callable(object cls) except -1:
    cdef Vectorcallable sample = Vectorcallable.__new__(Vectorcallable)
    return fs_enable_vectorcall(cls, offset_in(sample, &sample.vectorcall))


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class raising(Vectorcallable):
    """The target of a failed bind: it raises a fresh `make_error(*args)` on each call."""
    cdef object make_error
    cdef tuple args

    def __cinit__(self, make_error, *args):
        if not callable(make_error):
            raise TypeError(f"raising() needs an exception class or a function that makes one, not {make_error!r}")
        self.make_error, self.args = make_error, args
        self.vectorcall = <vectorcallfunc>raise_fresh_error

    def __repr__(self):
        return f"raising({getattr(self.make_error, '__qualname__', self.make_error)})"


cdef object raise_fresh_error(raising self, Arguments _args, size_t _nargsf, PyObject* _kwnames):
    check_stack()
    raise self.make_error(*self.args)


make_callable(raising)


@cython.final
@cython.internal
@cython.no_gc_clear
@cython.trashcan(True)
cdef class CTarget(Vectorcallable):
    """A C function and its data."""
    cdef vectorcallfunc function
    cdef object data

    def __init__(self):
        raise TypeError("only the C API makes C targets")

    def __repr__(self):
        return f"<C function at {<uintptr_t>self.function:#x}>"


cdef PyObject* run_c_target(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    """Owns the data while the function runs, so that the caller need not own the target."""
    cdef PyObject* data = new_ref(<PyObject*>(<CTarget>self).data)
    cdef PyObject* result = (<CTarget>self).function(data, args, nargsf, kwnames)
    decref(data)
    return result


cdef PyObject* call_c_target(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    check_stack()
    return run_c_target(self, args, nargsf, kwnames)


cdef CTarget new_c_target(vectorcallfunc function, object data):
    cdef CTarget target = CTarget.__new__(CTarget)
    target.function, target.data = function, data
    target.vectorcall = <vectorcallfunc>call_c_target
    return target


make_callable(CTarget)
