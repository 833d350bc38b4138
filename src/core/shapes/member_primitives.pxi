# What the primitives for the members of Python objects do. Each serves one rule, and so mostly one class.

cdef extern from "Python.h":
    PyObject* get_attribute_raw "PyObject_GetAttr"(PyObject*, PyObject* name)
    int set_attribute_raw "PyObject_SetAttr"(PyObject*, PyObject* name, PyObject* value) except -1


# Where the class with this version tag keeps the member.
cdef struct MemberPlace:
    uint64_t slot_tag, value_tag  # At most one is a tag, with TAG_IS_SET so that it never matches an untagged class.
    uint32_t index
    uint32_t misses

cdef extern from *:
    const uint64_t TAG_IS_SET "(1ULL << 32)"


cdef inline uint64_t marked_tag(PyObject* obj) noexcept:
    return TAG_IS_SET | fs_raw_tag(type_of(obj))


cdef inline bint is_time_to_learn(MemberPlace* place) noexcept:
    """Ever more seldom, so that a class which keeps changing does not pay for the search."""
    if FS_FREE_THREADED:
        return False
    place.misses += 1
    return place.misses & (place.misses - 1) & 1023 == 0


cdef void learn_place(MemberPlace* place, object held_class, PyObject* name) noexcept:
    cdef PyTypeObject* cls = <PyTypeObject*>held_class
    cdef unsigned int tag = fs_assign_tag(cls, <object>name)
    cdef Py_ssize_t slot = fs_member_place(cls, name)
    cdef Py_ssize_t index = fs_instance_value_index(cls, name) if slot == 0 and layouts_are_known else -1
    if tag != 0 and tag == fs_tag(cls) and (slot > 0 or index >= 0):
        place.slot_tag = TAG_IS_SET | tag if slot > 0 else 0
        place.value_tag = 0 if slot > 0 else TAG_IS_SET | tag
        place.index = slot if slot > 0 else index


cdef PyObject* run_get_member(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    cdef MemberPlace* place = &(<Primitive>self).place
    cdef PyObject* value = NULL
    if is_plain_call(1, nargsf, kwnames):
        if marked_tag(args[0]) == place.value_tag:
            value = fs_instance_value(args[0], place.index)
        elif marked_tag(args[0]) == place.slot_tag:
            value = (<PyObject**>args[0])[place.index]
    return new_ref(value) if likely(value != NULL) else (<vectorcallfunc>look_member_up)(self, args, nargsf, kwnames)


@cython.callspec("Py_NO_INLINE")
cdef PyObject* look_member_up(PyObject* borrowed, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    cdef Primitive self = <Primitive>borrowed
    if not is_plain_call(1, nargsf, kwnames):
        check_count(self, 1, nargsf, kwnames)
    if is_time_to_learn(&self.place):
        learn_place(&self.place, type(<object>args[0]), <PyObject*>self.name)
    return get_attribute_raw(args[0], <PyObject*>self.name)


cdef object run_set_member(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    if not is_plain_call(2, nargsf, kwnames):
        check_count(self, 2, nargsf, kwnames)
    name = self.name
    set_attribute_raw(args[0], <PyObject*>name, args[1])
    return <object>args[1]


cdef object run_delete_member(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    check_count(self, 1, nargsf, kwnames)
    name = self.name
    set_attribute_raw(args[0], <PyObject*>name, NULL)


cdef PyObject* run_call_member(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    cdef PyObject* method = NULL
    if unlikely(PyVectorcall_NARGS(nargsf) == 0):
        raise TypeError(f"{self!r} needs a positional argument")
    if not fs_stack_is_surely_fine() and fs_stack_is_low():
        fs_raise_stack_overflow()
    name = self.name
    cdef int skipped = not fs_find_method(args[0], <PyObject*>name, &method)
    if unlikely(method == NULL):
        return NULL
    cdef size_t count = PyVectorcall_NARGS(nargsf) - skipped
    cdef PyObject* result = (
        fs_call_directly(method, args + skipped, count) if kwnames == NULL
        else fs_call(method, args + skipped, count, kwnames)
    )
    decref(method)
    return result
