# The signature of a typed site, and the checks on what goes in and comes out. The result has the last position.

cdef enum:
    MOST_TYPED_ARGUMENTS = 64


@cython.final
@cython.internal
cdef class SiteLayout:
    """The variant of a typed site: how each argument and the result are passed."""

    cdef Py_ssize_t nargs
    cdef ValueKind[MOST_TYPED_ARGUMENTS + 1] kinds
    cdef tuple canonical_types

    def __cinit__(self, *canonical_types: object) -> None:
        if not 0 < len(canonical_types) <= MOST_TYPED_ARGUMENTS + 1:
            raise TypeError(f"a typed site has a result and at most {<int>MOST_TYPED_ARGUMENTS} parameters")
        self.canonical_types, self.nargs = canonical_types, len(canonical_types) - 1
        for position in range(self.nargs + 1):
            self.kinds[position] = kind_of(canonical_types[position])

    def __repr__(self) -> str:
        *parameters, result = self.canonical_types
        return f"<site layout ({name_of_types(tuple(parameters))}) -> {name_of_type(result)}>"


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class SiteSignature:
    cdef SiteLayout layout
    cdef tuple types
    cdef tuple parameter_types
    cdef tuple tests  # an InstanceTest for each reference type, and None for the others
    cdef str name
    cdef object weak_self  # rules compare this by address
    cdef object __weakref__

    def __cinit__(self, Instantiation instantiation not None) -> None:
        self.layout, self.types, self.name = instantiation.variant, instantiation.type_args, repr(instantiation)
        self.weak_self = PyWeakref_NewRef(self, None)
        self.parameter_types = self.types[:self.layout.nargs]
        self.tests = tuple([instance_test(one) if kind_of(one) == KIND_REFERENCE else None for one in self.types])


cdef inline int check_call_shape(SiteSignature signature, Py_ssize_t nargs, PyObject* kwnames) except -1:
    if unlikely(kwnames != NULL and tuple_size(kwnames)):
        raise TypeError(f"a {signature.name} takes no keyword arguments")
    if unlikely(nargs != signature.layout.nargs):
        count = signature.layout.nargs
        raise TypeError(f"a {signature.name} takes {count} argument{'' if count == 1 else 's'}, not {nargs}")
    return 0


cdef inline bint plainly_conforms(SiteSignature signature, Py_ssize_t position, PyObject* obj) noexcept:
    """Whether `obj` is right as it is. Runs no Python code; False means that it cannot tell."""
    cdef ValueKind kind = signature.layout.kinds[position]
    cdef Scalar scalar
    if kind == KIND_REFERENCE:
        return class_plainly_passes(<InstanceTest>tuple_item(<PyObject*>signature.tests, position), type_of(obj))
    if kind == KIND_STRUCT:
        return <PyObject*>type_of(obj) == tuple_item(<PyObject*>signature.types, position)
    if is_float_kind(kind):
        return kind == KIND_FLOAT64 and PyFloat_CheckExact(<object>obj)
    return unbox_plain_scalar(kind, obj, &scalar)


cdef object conformed(SiteSignature signature, Py_ssize_t position, object obj):
    """`obj`, checked. A scalar comes back as a plain int, float or bool, which is why it needs no guard."""
    cdef ValueKind kind = signature.layout.kinds[position]
    cdef Scalar scalar
    if is_scalar_kind(kind):
        try:
            unbox_scalar(kind, obj, &scalar)
        except (TypeError, OverflowError) as error:
            error.add_note(f"in {describe_position(signature, position)}")
            raise
        return box_scalar(kind, scalar)
    if plainly_conforms(signature, position, <PyObject*>obj):
        return obj
    if kind == KIND_REFERENCE and is_instance_of(signature.tests[position], obj):
        return obj
    wanted = name_of_type(signature.types[position])
    raise TypeError(f"{describe_position(signature, position)} must be {wanted}, not {type(obj).__qualname__!r}")


cdef tuple conformed_arguments(SiteSignature signature, Arguments args):
    return tuple([conformed(signature, position, <object>args[position]) for position in range(signature.layout.nargs)])


cdef str describe_position(SiteSignature signature, Py_ssize_t position):
    return f"{'the result' if position == signature.layout.nargs else f'argument {position}'} of a {signature.name}"


# In an unboxed call each value is a Scalar, whose `pointer` is a borrowed object or the bytes of a struct.

cdef inline int check_unboxed(SiteSignature signature, Py_ssize_t position, Scalar* value) except -1:
    """Checks a value that came from C, and rounds a float32."""
    cdef ValueKind kind = signature.layout.kinds[position]
    cdef double number
    if is_integer_kind(kind):
        if unlikely(kind != KIND_UINT64 and not integer_fits(kind, value.i)):
            conformed(signature, position, value.i)
    elif kind == KIND_REFERENCE or kind == KIND_STRUCT:
        if unlikely(value.pointer == NULL):
            raise SystemError(f"{describe_position(signature, position)} is NULL")
        if kind == KIND_REFERENCE and unlikely(not plainly_conforms(signature, position, <PyObject*>value.pointer)):
            conformed(signature, position, <object>value.pointer)
    elif kind == KIND_BOOLEAN:
        value.i = value.i != 0
    elif kind == KIND_FLOAT32:
        number = value.f
        if not narrow_float(kind, number, value):
            conformed(signature, position, number)
    return 0


cdef inline object box_position(SiteSignature signature, Py_ssize_t position, Scalar value):
    cdef ValueKind kind = signature.layout.kinds[position]
    if kind == KIND_REFERENCE:
        return <object>value.pointer
    if kind == KIND_STRUCT:
        return box_value(<ValueType>signature.types[position], <char*>value.pointer)
    return box_scalar(kind, value)


cdef inline int unbox_position(SiteSignature signature, Py_ssize_t position, object obj, Scalar* value) except -1:
    """For an object that conforms, and that outlives `value`."""
    cdef ValueKind kind = signature.layout.kinds[position]
    if is_scalar_kind(kind):
        return unbox_scalar(kind, obj, value)
    value.pointer = <void*>struct_bytes(obj) if kind == KIND_STRUCT else <void*>obj
    return 0
