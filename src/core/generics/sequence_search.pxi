# Searching and comparing sequences. Values are compared unboxed wherever that gives Python's answer.

from cpython.object cimport Py_GE, Py_GT, Py_LE, Py_LT, PyObject_RichCompare, PyObject_RichCompareBool


cdef inline bint unbox_for_search(ValueKind kind, object value, Scalar* wanted) noexcept:
    # A float is not rounded to float32 first: 0.1 equals no float32.
    if is_float_kind(kind):
        return type(value) is float and unbox_plain_scalar(KIND_FLOAT64, <PyObject*>value, wanted)
    return is_scalar_kind(kind) and unbox_plain_scalar(kind, <PyObject*>value, wanted)


cdef inline bint holds_scalar(ItemBlock* block, Py_ssize_t index, Scalar wanted) noexcept:
    cdef Scalar found = load_scalar(block.kind, item_place(block, index))
    return found.f == wanted.f if is_float_kind(block.kind) else found.u == wanted.u


cdef inline Py_ssize_t skip_unequal_atoms(ItemBlock* block, PyObject* value, Py_ssize_t index, Py_ssize_t end) noexcept:
    """Strings and numbers of one class compare without running Python code."""
    cdef ClassSlots* base = atom_base(value)
    cdef PyObject** items = references_in(block)
    cdef PyObject* verdict
    while base != NULL and index < end and items[index] != value and type_of(items[index]) == type_of(value):
        verdict = base.tp_richcompare(items[index], value, Py_EQ)
        decref(verdict)
        if verdict == Py_True:
            break
        index += 1
    return index


cdef inline Py_ssize_t search_items(TypedSequence sequence, object value, Py_ssize_t index, Py_ssize_t stop) except -2:
    """The first position from `index` up to `stop` whose item equals `value`, or -1."""
    cdef ItemBlock* block = &sequence.items
    cdef Scalar wanted
    with cython.critical_section(sequence):
        if unbox_for_search(block.kind, value, &wanted):
            for index in range(index, min(stop, block.length)):
                if holds_scalar(block, index, wanted):
                    return index
            return -1
        if block.kind == KIND_REFERENCE:
            index = skip_unequal_atoms(block, <PyObject*>value, index, min(stop, block.length))
    while index < stop:
        item = item_at(sequence, index)
        if item is NO_ITEM:
            break
        if item is value or PyObject_RichCompareBool(item, value, Py_EQ):
            return index
        index += 1
    return -1


cdef Py_ssize_t position_of(TypedSequence sequence, object value, Py_ssize_t start, Py_ssize_t stop) except -1:
    cdef Py_ssize_t index = search_items(sequence, value, start, stop)
    if index < 0:
        raise ValueError(f"the value is not in the {sequence.cls.__qualname__}")
    return index


cdef Py_ssize_t count_items(TypedSequence sequence, object value) except -1:
    cdef Py_ssize_t count = 0, index = search_items(sequence, value, 0, PY_SSIZE_T_MAX)
    while index >= 0:
        count += 1
        index = search_items(sequence, value, index + 1, PY_SSIZE_T_MAX)
    return count


cdef inline Py_ssize_t skip_plainly_equal(TypedSequence left, TypedSequence right, Py_ssize_t index) noexcept:
    """The first position from `index` on where the items differ, or must be boxed or asked to find out."""
    cdef ItemBlock* ours = &left.items
    cdef ItemBlock* theirs = &right.items
    cdef Py_ssize_t end = min(ours.length, theirs.length)
    if ours.kind != theirs.kind:
        return index
    if ours.kind == KIND_REFERENCE:
        while index < end and references_in(ours)[index] == references_in(theirs)[index]:
            index += 1
    elif is_scalar_kind(ours.kind):
        while index < end and are_equal_scalars(ours.kind, item_place(ours, index), item_place(theirs, index)):
            index += 1
    return index


cdef inline object compare_items(TypedSequence left, TypedSequence right, int op):
    cdef Py_ssize_t index = 0, surplus
    cdef bint is_at_end
    while True:
        with cython.critical_section(left, right):
            index = skip_plainly_equal(left, right, index)
            surplus = left.items.length - right.items.length
            is_at_end = index >= min(left.items.length, right.items.length)
        # Not inside the block: there Cython's `break` leaks a reference to each locked object.
        if is_at_end:
            break
        ours, theirs = item_at(left, index), item_at(right, index)
        if ours is NO_ITEM or theirs is NO_ITEM:
            continue
        if not PyObject_RichCompareBool(ours, theirs, Py_EQ):
            return op == Py_NE if op == Py_EQ or op == Py_NE else PyObject_RichCompare(ours, theirs, op)
        index += 1
    if surplus == 0:
        return op == Py_EQ or op == Py_LE or op == Py_GE
    return op == Py_NE or (op == Py_LT or op == Py_LE if surplus < 0 else op == Py_GT or op == Py_GE)
