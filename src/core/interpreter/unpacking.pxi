# Assigning the items of an iterable to several registers.

cdef enum:
    MOST_ITEMS_IN_PLACE = 8


def unpacked(iterable: object, count: int, star: int | None = None, /) -> tuple:
    """Exactly `count` items, with Python's errors. The one at the index `star` is a list of those left over."""
    return unpack_items(iterable, count, -1 if star is None else star)


cdef tuple unpack_items(object iterable, Py_ssize_t count, Py_ssize_t star):
    if not is_iterable(iterable):
        raise TypeError(f"cannot unpack non-iterable {name_of_class(iterable)} object")
    cdef list items = []
    iterator = iter(iterable)
    cdef Py_ssize_t wanted = count + 1 if star < 0 else star
    while len(items) < wanted and (item := next(iterator, items)) is not items:
        items.append(item)
    if star < 0:
        if len(items) < count:
            raise ValueError(f"not enough values to unpack (expected {count}, got {len(items)})")
        if len(items) > count:
            tells_size = PY_VERSION_HEX >= 0x030E0000 and type(iterable) in (list, tuple, dict)
            size = f", got {len(iterable)}" if tells_size else ""
            raise ValueError(f"too many values to unpack (expected {count}{size})")
        return tuple(items)
    cdef list rest = list(iterator) if len(items) == star else []
    cdef Py_ssize_t surplus = len(items) + len(rest) - (count - 1)
    if surplus < 0:
        raise ValueError(f"not enough values to unpack (expected at least {count - 1}, got {count - 1 + surplus})")
    return (*items, rest[:surplus], *rest[surplus:])


cdef inline bint unpack_in_place(Frame* frame, Instruction* pc) noexcept:
    """An exact tuple or list of the right length. The instruction has no star and few targets."""
    cdef Word word = word_at(frame, pc.b)[0]
    cdef Word[MOST_ITEMS_IN_PLACE] replaced
    cdef int i, count = pc.d
    if not is_pointer(word):
        return False
    if not (is_exact_tuple(pointer_in(word)) or not FS_FREE_THREADED and is_exact_list(pointer_in(word))):
        return False
    if sequence_size(pointer_in(word)) != count:
        return False
    cdef PyObject** items = sequence_items(pointer_in(word))
    if pc.consumes:
        word_at(frame, pc.b)[0] = UNSET
    # A finalizer could change the list, so nothing is released until all of it has been read.
    for i in range(count):
        replaced[i] = word_at(frame, pc.listed[i])[0]
        word_at(frame, pc.listed[i])[0] = word_of(new_ref(items[i]))
    if pc.consumes:
        decref(pointer_in(word))
    for i in range(count):
        if is_pointer(replaced[i]):
            decref(pointer_in(replaced[i]))
    return True


cdef Instruction* do_unpack(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef int i
    cdef tuple items = unpack_items(<object>object_at(frame, pc.b), pc.d, pc.c - 1)
    drop_pair(frame, pc)
    for i in range(pc.d):
        put_word(word_at(frame, pc.listed[i]), word_of(new_ref(tuple_item(<PyObject*>items, i))))
    return pc + 1
