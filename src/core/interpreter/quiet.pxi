# Look-ups, tests and built-ins for the operands on which they run no other code, make no object and cannot fail.
# For any others a test gives -1, and the rest give UNSET. No result is owned.

cdef extern from "Python.h":
    Py_ssize_t find_text "PyUnicode_Find"(PyObject*, PyObject*, Py_ssize_t, Py_ssize_t, int direction)
    bint is_compact_text "PyUnicode_IS_COMPACT"(PyObject*)

cdef enum:
    # A longer search is left to an ordinary call, which answers signals.
    MOST_ITEMS_SEARCHED = 4096

cdef object ABS = abs
cdef object STARTS_WITH = str.startswith
cdef object ENDS_WITH = str.endswith


cdef inline Word borrowed(PyObject* obj) noexcept:
    return UNSET if obj == NULL else word_of(obj)


cdef inline bint is_atom(PyObject* obj) noexcept:
    return type_of(obj) == <PyTypeObject*>int or is_exact_str(obj) or is_exact_float(obj)


cdef inline bint is_text(Word word) noexcept:
    return is_pointer(word) and is_exact_str(pointer_in(word)) and is_compact_text(pointer_in(word))


cdef inline Word quiet_item(Frame* frame, Instruction* pc) noexcept:
    cdef Word table = word_at(frame, pc.b)[0], key = word_at(frame, pc.c)[0]
    if not layouts_are_known or not is_dict_and_str(table, key):
        return UNSET
    if pc.c < 0:
        return borrowed(quiet_key(pc, pointer_in(table), pointer_in(key)))
    return borrowed(fs_plain_dict_item(pointer_in(table), pointer_in(key)))


cdef inline int quiet_test(Frame* frame, Instruction* pc) noexcept:
    cdef void* helper = OPERATION_ROWS[pc.row].helper
    if helper != <void*>PySequence_Contains and helper != <void*>is_exactly:
        return -1
    cdef Word first = word_at(frame, pc.b)[0], second = word_at(frame, pc.c)[0]
    if not is_pointer(first):
        return -1
    if helper == <void*>PySequence_Contains:
        return quiet_contains(pointer_in(first), second)
    return -1 if second == UNSET else word_of(<PyObject*>type_of(pointer_in(first))) == second


cdef inline int quiet_contains(PyObject* container, Word item) noexcept:
    if is_exact_tuple(container) or is_exact_list(container):
        return quiet_search(container, item)
    if not is_text(item):
        return -1
    if is_exact_dict(container) and layouts_are_known and fs_is_plain_dict(container):
        return fs_plain_dict_item(container, pointer_in(item)) != NULL
    if not is_text(word_of(container)) or str_length(container) > MOST_ITEMS_SEARCHED:
        return -1
    # Strings of different widths are compared through a copy, for which there may be no memory.
    cdef Py_ssize_t index = find_text(container, pointer_in(item), 0, MOST_ITEMS_SEARCHED, 1)
    if index < -1:
        clear_error()
    return -1 if index < -1 else index >= 0


cdef inline int quiet_search(PyObject* sequence, Word item) noexcept:
    """For a string among strings, or an integer among integers."""
    cdef PyObject** items = sequence_items(sequence)
    cdef Py_ssize_t i, size = sequence_size(sequence)
    cdef int64_t wanted, number
    if size > MOST_ITEMS_SEARCHED:
        return -1
    if is_text(item):
        for i in range(size):
            if not is_text(word_of(items[i])):
                return -1
            if same_text(items[i], pointer_in(item)):
                return 1
        return 0
    if not read_int(item, &wanted):
        return -1
    for i in range(size):
        if not read_int(word_of(items[i]), &number):
            return -1
        if number == wanted:
            return 1
    return 0


cdef inline Word quiet_call(Frame* frame, Instruction* pc) noexcept:
    if not 1 <= pc.d <= 2:
        return UNSET
    cdef Word callee = word_at(frame, pc.b)[0], first = word_at(frame, pc.listed[0] & ~1)[0], second, result = UNSET
    cdef int64_t i
    cdef double x
    if first == UNSET or word_at(frame, pc.c)[0] != word_of(NONE_OBJECT):
        return UNSET
    if pc.d == 2:
        second, i = word_at(frame, pc.listed[1] & ~1)[0], callee == word_of(<PyObject*>ENDS_WITH)
        if not (i or callee == word_of(<PyObject*>STARTS_WITH)) or not is_text(first) or not is_text(second):
            return UNSET
        return word_of(TRUE_OBJECT if fs_has_affix(pointer_in(first), pointer_in(second), i) else FALSE_OBJECT)
    if callee == word_of(<PyObject*>LEN):
        if is_pointer(first) and plain_length(pointer_in(first)) >= 0:
            tag_int(plain_length(pointer_in(first)), &result)
    elif callee == word_of(<PyObject*>ABS):
        if read_float(first, &x):
            if not tag_float(fabs(x), &result):
                return UNSET
        elif not (read_int(first, &i) and tag_int(-i if i < 0 else i, &result)):
            return UNSET
    return result
