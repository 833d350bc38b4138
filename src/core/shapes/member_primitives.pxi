# What the primitives for the members of Python objects do. Each serves one rule, so one memo is enough for it.

cdef extern from "Python.h":
    PyObject* get_attribute_raw "PyObject_GetAttr"(PyObject*, PyObject* name)
    int set_attribute_raw "PyObject_SetAttr"(PyObject*, PyObject* name, PyObject* value) except -1


cdef inline Memo* memo_of_primitive(PyObject* self, PyObject* owner) noexcept:
    """NULL if it is for another class. A primitive that has learned nothing has a memo of no use, for no tag."""
    cdef Memo* memo = &(<Primitive>self).memo
    return memo if not FS_FREE_THREADED and likely(fs_raw_tag(type_of(owner)) == <uint32_t>memo.key) else NULL


cdef inline void consider_learning(Primitive self, PyObject* owner) noexcept:
    """Ever more seldom, so that a member with no short way, or a class that keeps changing, costs little."""
    if not FS_FREE_THREADED:
        self.misses += 1
        if unlikely(self.misses & (self.misses - 1) & 1023 == 0) and layouts_are_known:
            learn_for_primitive(self, owner)


cdef void learn_for_primitive(Primitive self, PyObject* owner) noexcept:
    held_class = type(<object>owner)
    cdef PyTypeObject* cls = <PyTypeObject*>held_class
    cdef Memo memo = new_memo(cls, 0)
    if self.kind == PRIMITIVE_SET_MEMBER:
        search_for_writing(&memo, cls, <PyObject*>self.name)
    else:
        search_for_reading(&memo, cls, owner, <PyObject*>self.name)
    if memo.key != 0 and memo.key == fs_tag(cls) and memo.kind != MEMO_CLASS:
        self.memo = memo


cdef PyObject* run_get_member(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    cdef Memo* memo = memo_of_primitive(self, args[0]) if is_plain_call(1, nargsf, kwnames) else NULL
    cdef PyObject* value = NULL
    if likely(memo != NULL):
        if memo.kind == MEMO_SLOT:
            value = (<PyObject**>args[0])[memo.offset]
        elif memo.kind >= MEMO_ATTRIBUTE and memo.offset >= 0:
            value = fs_instance_value(args[0], memo.offset)
    return new_ref(value) if likely(value != NULL) else (<vectorcallfunc>look_member_up)(self, args, nargsf, kwnames)


@cython.callspec("Py_NO_INLINE")
cdef PyObject* look_member_up(PyObject* borrowed, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    cdef Primitive self = <Primitive>borrowed
    if not is_plain_call(1, nargsf, kwnames):
        check_count(self, 1, nargsf, kwnames)
    cdef Memo* memo = memo_of_primitive(borrowed, args[0])
    cdef PyObject* receiver = NULL
    cdef PyObject* value = NULL if memo == NULL else read_by_memo(NULL, memo, args[0], <PyObject*>self.name, &receiver)
    if value != NULL and receiver == NULL:
        return new_ref(value)
    consider_learning(self, args[0])
    return get_attribute_raw(args[0], <PyObject*>self.name)


cdef PyObject* run_set_member(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    cdef Memo* memo = memo_of_primitive(self, args[0]) if is_plain_call(2, nargsf, kwnames) else NULL
    cdef PyObject** values = NULL
    if likely(memo != NULL):
        if memo.kind == MEMO_SLOT:
            values = <PyObject**>args[0]
        elif memo.kind == MEMO_ATTRIBUTE:
            values = fs_writable_values(args[0])
    if unlikely(values == NULL) or values[memo.offset] == NULL:
        return (<vectorcallfunc>write_member)(self, args, nargsf, kwnames)
    cdef PyObject* former = values[memo.offset]
    values[memo.offset] = new_ref(args[1])
    decref(former)
    return new_ref(args[1])


@cython.callspec("Py_NO_INLINE")
cdef object write_member(PyObject* borrowed, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef Primitive self = <Primitive>borrowed
    if not is_plain_call(2, nargsf, kwnames):
        check_count(self, 2, nargsf, kwnames)
    consider_learning(self, args[0])
    set_attribute_raw(args[0], <PyObject*>self.name, args[1])
    return <object>args[1]


cdef object run_delete_member(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    check_count(self, 1, nargsf, kwnames)
    name = self.name
    set_attribute_raw(args[0], <PyObject*>name, NULL)


cdef PyObject* run_call_member(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    cdef Memo* memo = memo_of_primitive(self, args[0]) if likely(PyVectorcall_NARGS(nargsf)) else NULL
    if unlikely(memo == NULL or memo.kind != MEMO_METHOD or memo.offset >= 0 or memo.key_count == HAS_DICT) or (
        unlikely(not has_no_such_value(args[0], memo) or not fs_is_still_tracked(memo.value))
    ):
        return (<vectorcallfunc>look_method_up)(self, args, nargsf, kwnames)
    if is_function(memo.value):
        return fs_call_function(memo.value, args, nargsf, kwnames)
    return call_owned(new_ref(memo.value), args, nargsf, kwnames)


@cython.callspec("Py_NO_INLINE")
cdef PyObject* look_method_up(PyObject* borrowed, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    cdef Primitive self = <Primitive>borrowed
    cdef PyObject* method = NULL
    check_call(borrowed, PyVectorcall_NARGS(nargsf))
    consider_learning(self, args[0])
    cdef int skipped = not fs_find_method(args[0], <PyObject*>self.name, &method)
    return NULL if method == NULL else call_owned(method, args + skipped, PyVectorcall_NARGS(nargsf) - skipped, kwnames)


@cython.callspec("Py_NO_INLINE")
cdef PyObject* call_owned(PyObject* callee, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    """Takes over the reference to the callee."""
    cdef PyObject* result = (
        fs_call_directly(callee, args, nargsf) if kwnames == NULL else fs_call(callee, args, nargsf, kwnames)
    )
    decref(callee)
    return result
