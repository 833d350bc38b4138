# CPython's private layouts, and the check that they are as layouts.h expects.

cdef extern from "compat.h":
    bint FS_READS_LAYOUTS, FS_MEMBERS_OUTLIVE_TAGS
    bint fs_reads_generically(PyTypeObject*, object getattribute_name)
    Py_ssize_t fs_slot_index(PyTypeObject*, PyObject* descriptor, bint for_writing)
    PyObject* fs_wrapped_function(PyObject* descriptor)
    bint fs_is_still_tracked(PyObject*)
    bint fs_has_instance_attributes(PyTypeObject*)
    bint fs_is_always_true(PyTypeObject*)
    bint fs_has_findable_dict(PyTypeObject*)
    bint fs_is_plain_dict(PyObject* table)
    bint fs_has_affix(PyObject* text, PyObject* affix, bint at_end)
    int fs_same_text(PyObject*, PyObject*)
    PyObject* fs_record_item(PyObject* table, PyObject* key, uint8_t* position)
    PyObject* fs_plain_dict_item(PyObject* table, PyObject* key)
    bint fs_dict_surely_lacks(PyObject* table, PyObject* name)
    uint32_t fs_dict_hint(PyObject* table, PyObject* name)
    PyObject** fs_follow_hint(PyObject* table, PyObject* name, uint32_t hint)
    bint fs_dict_takes_quiet_writes(PyObject* table)
    void* fs_keys_of(PyTypeObject*)
    int fs_key_count(PyTypeObject*)
    PyObject** fs_instance_values(PyObject*)
    PyObject** fs_values_after(PyObject*, size_t size)
    PyObject** fs_writable_values_after(PyObject*, size_t size)
    PyObject* fs_instance_dict(PyObject*)
    PyObject** fs_writable_values(PyObject*)
    void fs_note_new_value(PyObject** values, int index)
    int fs_instance_value_index(PyTypeObject*, PyObject* name)
    PyObject* fs_instance_value(PyObject*, int index)
    PyObject* fs_next_item(PyObject* iterator, bint of_list)
    bint fs_peek_number(PyObject* iterator, int64_t* number)
    void fs_skip_number(PyObject* iterator)

# Nothing is remembered unless this is true. It is set with the operation table.
cdef bint layouts_are_known = False


cdef int check_layouts() except -1:
    global layouts_are_known
    layouts_are_known = FS_READS_LAYOUTS and knows_instances() and knows_dicts() and knows_iterators() and all([
        fs_wrapped_function(<PyObject*>wrapper) == <PyObject*>operation_table
        for wrapper in (property(operation_table), classmethod(operation_table), staticmethod(operation_table))
    ])
    return 0


cdef bint knows_instances() except -1:
    cls = type("Sample", (), {})
    sample, reversed_sample, with_dict = cls(), cls(), type("Sample", (list,), {})()
    sample.first, sample.second, reversed_sample.second, with_dict.first = None, cls, None, None
    if fs_instance_value_index(<PyTypeObject*>cls, <PyObject*>"second") != 1:
        return False
    cdef PyObject** values = fs_writable_values(<PyObject*>reversed_sample)
    if values == NULL or fs_instance_value(<PyObject*>sample, 1) != <PyObject*>cls:
        return False
    values[0] = new_ref(<PyObject*>cls)
    fs_note_new_value(values, 0)
    attributes = vars(with_dict)
    return list(vars(reversed_sample)) == ["second", "first"] and (
        fs_instance_dict(<PyObject*>with_dict) == <PyObject*>attributes
    )


cdef bint knows_dicts() except -1:
    names = [str(number) for number in range(12)]
    plain, mixed = dict.fromkeys(names[1:], names), {"key": None, 1: None}
    hash(names[0])
    for name in names[1:]:
        place = fs_follow_hint(<PyObject*>plain, <PyObject*>name, fs_dict_hint(<PyObject*>plain, <PyObject*>name))
        if place == NULL or place[0] != <PyObject*>names:
            return False
    return fs_dict_surely_lacks(<PyObject*>plain, <PyObject*>names[0]) and not fs_is_plain_dict(<PyObject*>mixed)


cdef bint knows_iterators() except -1:
    cdef int64_t number
    of_list, of_tuple, of_range = iter([None, True]), iter((None, True)), iter(range(5, 20, 7))
    fs_skip_number(<PyObject*>of_range)
    return (
        fs_next_item(<PyObject*>of_list, True) == fs_next_item(<PyObject*>of_tuple, False) == NONE_OBJECT
        and fs_peek_number(<PyObject*>of_range, &number)
        and [number, *of_range, *of_list, *of_tuple] == [12, 12, 19, True, True]
    )


def dict_hint(dict table not None, str name not None, /) -> tuple[int, int] | None:
    """The layout of a dict's keys, and the offset among them of this very string, which its value follows."""
    return describe_hint(fs_dict_hint(<PyObject*>table, <PyObject*>name) if layouts_are_known else 0)


cdef tuple describe_hint(uint32_t hint):
    return (hint & 0xFFFF, (hint >> 16) * sizeof(PyObject*)) if hint else None
