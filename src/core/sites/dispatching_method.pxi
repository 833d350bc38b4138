# The calls of singledispatchmethod. The subclass in fastsite.overloads supplies everything that is not a call.


@cython.trashcan(True)
cdef class DispatchingMethod:
    """A method that finds its implementation through `dispatcher`, from the argument after the receiver.

    It cannot be one of CPython's method descriptors, which take `Class.method(*args)` for `descriptor(*args)`.
    """
    cdef public object dispatcher
    cdef public bint dispatches_past_self  # Whether `Class.method(obj, arg)` looks at `arg`, as it does from 3.15.

    def __get__(self, instance, owner):
        cdef BoundDispatchingMethod bound = BoundDispatchingMethod.__new__(BoundDispatchingMethod)
        bound.method, bound.instance, bound.owner = self, instance, owner
        return bound


@cython.final
@cython.internal
cdef class BoundDispatchingMethod(Vectorcallable):
    """Shows the attributes of what the standard library would have returned from `__get__`."""
    cdef DispatchingMethod method
    cdef object instance, owner, face
    cdef object __weakref__

    def __cinit__(self):
        self.vectorcall = <vectorcallfunc>call_dispatching_method

    def __getattribute__(self, name):
        return PyObject_GenericGetAttr(self, name) if name == "__call__" else getattr(face_of(self), name)

    def __setattr__(self, name, value):
        setattr(face_of(self), name, value)

    def __repr__(self):
        return repr(face_of(self))


cdef object face_of(BoundDispatchingMethod bound):
    if bound.face is None:
        face = bound.method._bind_plainly(bound.instance, bound.owner)
        with cython.critical_section(bound):
            if bound.face is None:
                bound.face = face
    return bound.face


cdef PyObject* call_dispatching_method(
    BoundDispatchingMethod self, Arguments args, size_t nargsf, PyObject* kwnames
) except NULL:
    check_stack()
    dispatcher = None if self.method is None else self.method.dispatcher
    cdef PyObject* instance = NULL if self.instance is None else <PyObject*>self.instance
    cdef PyObject* owner = NULL if self.owner is None else <PyObject*>self.owner
    cdef bint past_self = instance == NULL and dispatcher is not None and self.method.dispatches_past_self
    implementation = None
    if type(dispatcher) is SiteFunction and PyVectorcall_NARGS(nargsf) > past_self and (instance or owner):
        implementation = find_resolved(<PyObject*>dispatcher, args + past_self, 1, NULL)
    cdef ClassSlots* descriptor = <ClassSlots*>type_of(<PyObject*>implementation)
    if is_function(<PyObject*>implementation):
        if instance == NULL:
            return fs_call(<PyObject*>implementation, args, nargsf, kwnames)
        return call_with_receiver(<PyObject*>implementation, instance, args, nargsf, kwnames)
    if descriptor.tp_descr_get == NULL or past_self:
        # The errors and the odd cases differ between versions of Python.
        bound = face_of(self)
    else:
        bound = descriptor.tp_descr_get(implementation, instance, owner)
    return fs_call(<PyObject*>bound, args, nargsf, kwnames)


make_callable(BoundDispatchingMethod)
