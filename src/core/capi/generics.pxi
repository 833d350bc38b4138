# The functions of the C API for value types, generic caches and arrays. include/fastsite.h says what each does.

cdef extern from "fastsite.h":
    ctypedef struct FastSiteArrayData:
        void* items
        Py_ssize_t length
        Py_ssize_t itemsize
        int kind
        int readonly
        PyObject* owner


cdef object api_type_of_kind(int kind):
    if not KIND_INT8 <= kind <= KIND_BOOLEAN:
        raise ValueError(f"{kind} is not the kind of a scalar")
    return SCALAR_TYPES[kind]


cdef int api_kind_of_type(object any_type) noexcept:
    return kind_of(any_type)


cdef object api_generic_instantiate(object definition, Arguments types, Py_ssize_t count):
    if type(definition) is GenericCache:
        return look_up_instantiation(<GenericCache>definition, types, count)
    if isinstance(definition, GenericClass) and (<GenericClass>definition).is_definition:
        return look_up_instantiation((<GenericClass>definition).cache, types, count)
    if definition is CallSite:
        return api_site_class(types, count)
    raise TypeError(f"expected a GenericCache, Array, Vector or CallSite, not {definition!r}")


cdef object api_generic_variant(object definition, Arguments types, Py_ssize_t count):
    found = api_generic_instantiate(definition, types, count)
    if type(found) is Instantiation:
        return (<Instantiation>found).variant
    if is_instantiated_class(found):
        return (<GenericClass>found).instantiation.variant
    raise TypeError(f"{found!r} has type variables left, so it has no variant")


cdef object api_array_new(object item_type, Py_ssize_t length):
    return new_zeros(Array[item_type], length)


cdef object api_vector_new(object item_type, Py_ssize_t length):
    return new_zeros(Vector[item_type], length)


cdef int api_array_get_data(object obj, PyObject* item_type, bint writable, FastSiteArrayData* data) except -1:
    data.owner = NULL
    if not isinstance(obj, TypedSequence):
        raise TypeError(f"expected an Array or a Vector, not {type(obj).__qualname__!r}")
    cdef TypedSequence sequence = <TypedSequence>obj
    if item_type != NULL and <object>item_type is not sequence.cls.item:
        raise TypeError(f"expected items of {name_of_type(<object>item_type)}, not a {name_of_type(sequence.cls)}")
    if writable:
        check_writable(sequence)
        value_item_type(sequence.cls)
    with cython.critical_section(sequence):
        sequence.exports += 1
        data.items, data.length = sequence.items.data, sequence.items.length
    data.itemsize, data.kind = sequence.items.itemsize, sequence.items.kind
    data.readonly = sequence.is_readonly or sequence.items.kind == KIND_REFERENCE
    data.owner = new_ref(<PyObject*>sequence)
    return 0


cdef void api_array_release_data(FastSiteArrayData* data) noexcept:
    if data.owner == NULL:
        return
    cdef TypedSequence sequence = <TypedSequence>take_over(data.owner)
    data.owner = NULL
    with cython.critical_section(sequence):
        sequence.exports -= 1
