# What the primitives for shaped objects do.


cdef Shaped shaped_operand(Primitive self, Py_ssize_t count, Arguments args, size_t nargsf, PyObject* kwnames):
    check_count(self, count, nargsf, kwnames)
    if not is_shaped(args[0]):
        raise TypeError(f"{self!r} needs a Shaped object, not a {type(<object>args[0]).__qualname__!r}")
    return <Shaped>args[0]


cdef PyObject* run_get_field(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    cdef PyObject* value = NULL
    if is_plain_call(1, nargsf, kwnames) and likely(is_shaped(args[0])):
        value = value_at(<Shaped>args[0], (<Primitive>self).shape_id, (<Primitive>self).index)
    return value if likely(value != NULL) else (<vectorcallfunc>get_field_by_name)(self, args, nargsf, kwnames)


@cython.callspec("Py_NO_INLINE")
cdef object get_field_by_name(PyObject* borrowed, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef Primitive self = <Primitive>borrowed
    name = self.name
    value = get_field(shaped_operand(self, 1, args, nargsf, kwnames), name, NO_MEMBER)
    if value is NO_MEMBER:
        raise missing_field(<object>args[0], name)
    return value


cdef PyObject* run_set_field(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    if is_plain_call(2, nargsf, kwnames) and likely(is_shaped(args[0])):
        if replace_value(<Shaped>args[0], (<Primitive>self).shape_id, (<Primitive>self).index, args[1]):
            return new_ref(args[1])
    return (<vectorcallfunc>set_field_by_name)(self, args, nargsf, kwnames)


cdef object run_add_field(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    if is_plain_call(2, nargsf, kwnames) and likely(is_shaped(args[0])):
        if append_value(<Shaped>args[0], self.shape_id, <Shape>self.subject, args[1]):
            return <object>args[1]
    return set_field_by_name(<PyObject*>self, args, nargsf, kwnames)


@cython.callspec("Py_NO_INLINE")
cdef object set_field_by_name(PyObject* borrowed, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef Primitive self = <Primitive>borrowed
    name = self.name
    instance = shaped_operand(self, 2, args, nargsf, kwnames)
    set_field(instance, name, <object>args[1])
    return <object>args[1]


cdef object run_delete_field(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    name = self.name
    if not delete_field(shaped_operand(self, 1, args, nargsf, kwnames), name):
        raise missing_field(<object>args[0], name)


cdef object run_test_field(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    operand = argument_at(self.index, args, nargsf, kwnames)
    value = get_field(<Shaped>operand, self.name, NO_MEMBER) if is_shaped(<PyObject*>operand) else NO_MEMBER
    return (value is not NO_MEMBER) == (self.kind == PRIMITIVE_HAS_FIELD)


cdef object run_new_shaped(Primitive self, Arguments _args, size_t _nargsf, PyObject* _kwnames):
    cdef tuple subject = <tuple>self.subject
    return take_over(new_shaped(<PyTypeObject*>subject[0], <PyObject*>subject[1]))


cdef object run_construct(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    if PyVectorcall_NARGS(nargsf) == 0:
        raise TypeError(f"{self!r} needs a positional argument")
    function = (<tuple>self.subject)[2]
    instance = run_new_shaped(self, args, nargsf, kwnames)
    if function is None:
        return instance
    method = new_bound_method(function, instance)
    return call_object(<PyObject*>method, args + 1, PyVectorcall_NARGS(nargsf) - 1, kwnames)
