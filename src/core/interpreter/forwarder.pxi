# A base for Python classes whose instances must be as cheap to call as the compiled function that they hold.

@cython.no_gc_clear  # any cycle through it also passes through a dict or a code
cdef class Forwarder:
    """Calling this calls the compiled function that it was made with."""

    cdef vectorcallfunc vectorcall
    cdef Function target

    def __cinit__(self, Function target not None, /):
        self.target, self.vectorcall = target, <vectorcallfunc>forward_call


cdef PyObject* forward_call(PyObject* forwarder, Arguments args, size_t nargsf, PyObject* names) noexcept:
    cdef PyObject* target = <PyObject*>(<Forwarder>forwarder).target
    return (<Function>target).vectorcall(target, args, nargsf, names)


cdef int set_up_forwarders() except -1:
    cdef Forwarder model = Forwarder(Function(Code(None, 0, None)))
    return fs_enable_vectorcall(Forwarder, offset_in(model, &model.vectorcall))


set_up_forwarders()
