# Calling a typed site from C with unboxed values, and C targets that take them.

from cpython.tuple cimport PyTuple_New

ctypedef int (*UnboxedFunction)(object data, const Scalar* args, Scalar* result) except -1

# Stands for a value-type argument in the search for a rule. Every guard on that argument fails for it.
cdef object UNSEEN_VALUE = type("UnseenValue", (), {"__slots__": ()})()


@cython.final
@cython.internal
@cython.no_gc_clear
@cython.trashcan(True)
cdef class UnboxedTarget(Vectorcallable):
    cdef UnboxedFunction function
    cdef object data
    cdef SiteSignature signature

    def __init__(self) -> None:
        raise TypeError("only the C API makes C targets")

    def __repr__(self) -> str:
        return f"<unboxed C function at {<uintptr_t>self.function:#x}>"


make_callable(UnboxedTarget)


cdef inline int run_unboxed_target(UnboxedTarget target, const Scalar* args, Scalar* result) except -1:
    cdef Py_ssize_t position = target.signature.layout.nargs
    cdef bint returns_object = target.signature.layout.kinds[position] == KIND_REFERENCE
    check_stack()
    target.function(target.data, args, result)
    # If the check fails, the reference that the function returned goes with this one.
    returned = take_over(<PyObject*>result.pointer) if returns_object and result.pointer != NULL else None
    check_unboxed(target.signature, position, result)
    if returns_object:
        incref(<PyObject*>returned)
    return 0


cdef object call_unboxed_target(UnboxedTarget target, Arguments args, size_t nargsf, PyObject* kwnames):
    """The target as Python sees it. Anyone may call it, so it checks the arguments itself."""
    cdef SiteSignature signature = target.signature
    cdef Py_ssize_t position, nargs = PyVectorcall_NARGS(nargsf)
    cdef Scalar[MOST_TYPED_ARGUMENTS] values
    cdef Scalar result
    check_call_shape(signature, nargs, kwnames)
    for position in range(nargs):
        argument = <object>args[position]
        if not plainly_conforms(signature, position, args[position]):
            argument = conformed(signature, position, argument)
        unbox_position(signature, position, argument, &values[position])
    cdef ValueKind kind = signature.layout.kinds[nargs]
    record = allocate_instance(<PyTypeObject*>signature.types[nargs], 0) if kind == KIND_STRUCT else None
    result.pointer = struct_bytes(record) if kind == KIND_STRUCT else NULL
    run_unboxed_target(target, values, &result)
    if is_scalar_kind(kind):
        return box_scalar(kind, result)
    return record if kind == KIND_STRUCT else take_over(<PyObject*>result.pointer)


cdef object api_target_new_unboxed(object site_class, UnboxedFunction function, PyObject* data):
    cdef UnboxedTarget target = UnboxedTarget.__new__(UnboxedTarget)
    target.signature, target.function, target.data = signature_of_class(site_class), function, object_or_none(data)
    target.vectorcall = <vectorcallfunc>call_unboxed_target
    return target


cdef int api_site_call_unboxed(CallSite site, const Scalar* args, Py_ssize_t nargs, Scalar* result) except -1:
    if unlikely(site.weak_signature is None):
        raise TypeError("only a typed site takes unboxed arguments")
    cdef SiteSignature signature = (<TypedSite>site).signature
    cdef Scalar[MOST_TYPED_ARGUMENTS] values
    cdef PyObject* objects[MOST_TYPED_ARGUMENTS]
    cdef Py_ssize_t position
    check_call_shape(signature, nargs, NULL)
    for position in range(nargs):
        values[position] = args[position]
        check_unboxed(signature, position, &values[position])
        if signature.layout.kinds[position] == KIND_REFERENCE:
            objects[position] = <PyObject*>values[position].pointer
        else:
            objects[position] = <PyObject*>UNSEEN_VALUE

    cdef CacheData* cache = typed_cache(<PyObject*>site)
    cdef int* readers = fs_begin_read()
    cdef BoundRule rule = claim(find_plainly(cache, objects, nargs, NULL), readers)
    if rule is not None and type(rule.held_target) is UnboxedTarget:
        if (<UnboxedTarget>rule.held_target).signature is signature:
            return run_unboxed_target(<UnboxedTarget>count_hit(cache, rule, objects), values, result)
    return call_by_boxing(<TypedSite>site, values, result)


cdef int call_by_boxing(TypedSite site, const Scalar* values, Scalar* result) except -1:
    cdef SiteSignature signature = site.signature
    cdef Py_ssize_t position, nargs = signature.layout.nargs
    cdef tuple arguments = PyTuple_New(nargs)
    for position in range(nargs):
        argument = box_position(signature, position, values[position])
        (<PyObject**>items_of(arguments))[position] = new_ref(<PyObject*>argument)
    returned = call_with_conforming(site, items_of(arguments), nargs)
    if signature.layout.kinds[nargs] == KIND_STRUCT:
        return unbox_value(<ValueType>signature.types[nargs], returned, <char*>result.pointer)
    if signature.layout.kinds[nargs] == KIND_REFERENCE:
        incref(<PyObject*>returned)
    return unbox_position(signature, nargs, returned, result)


cdef object api_site_class(Arguments types, Py_ssize_t count):
    return look_up_instantiation(typed_sites, types, count)


cdef object api_site_new_typed(object site_class, object binder, Py_ssize_t maxsize):
    signature_of_class(site_class)
    site = site_class(binder) if maxsize == -1 else site_class(binder, maxsize=maxsize)
    return <TypedSite?>site


cdef PyObject* api_call_static_types(Call call) noexcept:
    return <PyObject*>call.static_types
