# Spells type arguments as a row of objects whose addresses are the same whenever the arguments are equal.
#
#   str               str
#   dict[str, int]    OPENING dict str int CLOSING
#   int | None        OPENING UNION_TYPE int NoneType CLOSING, with the members in a fixed order

cdef enum:
    LONGEST_SPELLING = 512

cdef struct Spelling:
    Py_ssize_t count
    PyObject* held  # a list that takes a reference to each object in the row, or NULL
    PyObject* row[LONGEST_SPELLING]

cdef object OPENING = object(), CLOSING = object(), NONE_TYPE = type(None)
cdef object UNION_TYPE = type(int | None), ALIAS_TYPE = type(list[int])
cdef Py_ssize_t UNION_ARGS = fs_member_offset(UNION_TYPE, b"__args__")
cdef Py_ssize_t ALIAS_ARGS = fs_member_offset(ALIAS_TYPE, b"__args__")
cdef Py_ssize_t ALIAS_ORIGIN = fs_member_offset(ALIAS_TYPE, b"__origin__")


cdef inline object member_at(object obj, Py_ssize_t offset):
    return <object>(<PyObject**>(<char*><PyObject*>obj + offset))[0]


cdef inline int spell_one(Spelling* spelling, object obj) except -1:
    if unlikely(spelling.count == LONGEST_SPELLING):
        raise TypeError(f"these type arguments are too large: they have more than {<int>LONGEST_SPELLING} parts")
    if spelling.held != NULL:
        (<list>spelling.held).append(obj)
    spelling.row[spelling.count] = <PyObject*>obj
    spelling.count += 1
    return 0


cdef inline int spell(Spelling* spelling, object argument) except -1:
    if is_plain_argument(argument):
        return spell_one(spelling, argument)
    return spell_annotation(spelling, argument)


cdef int spell_annotation(Spelling* spelling, object annotation) except -1:
    if type(annotation) is ALIAS_TYPE and ALIAS_ARGS and ALIAS_ORIGIN:
        origin, parts = member_at(annotation, ALIAS_ORIGIN), member_at(annotation, ALIAS_ARGS)
    elif type(annotation) is UNION_TYPE and UNION_ARGS:
        origin, parts = UNION_TYPE, member_at(annotation, UNION_ARGS)
    else:
        origin, parts = getattr(annotation, "__origin__", annotation), getattr(annotation, "__args__", None)
        # Before 3.14, typing.Union[...] is another kind of object.
        if not is_class(<PyObject*>origin) and getattr(origin, "_name", None) == "Union":
            origin = UNION_TYPE
    if type(parts) is not tuple:
        return spell_one(spelling, NONE_TYPE if annotation is None else annotation)
    check_stack()
    spell_one(spelling, OPENING)
    spell_one(spelling, origin)
    if origin is UNION_TYPE:
        spell_members(spelling, <tuple>parts)
    else:
        for part in <tuple>parts:
            spell(spelling, part)
    return spell_one(spelling, CLOSING)


cdef inline int spell_members(Spelling* spelling, tuple members) except -1:
    """An insertion sort, by the bytes of each member's own row."""
    cdef Py_ssize_t first = spelling.count, place, start, length
    cdef PyObject** row = spelling.row
    for member in members:
        start = spelling.count
        spell(spelling, member)
        length, place = spelling.count - start, first
        while place < start and memcmp(row + place, row + start, length * sizeof(PyObject*)) < 0:
            place = end_of_spelling(row, place)
        for _ in range(length if place < start else 0):
            rotate_right(row + place, spelling.count - place)
    return 0


cdef inline Py_ssize_t end_of_spelling(PyObject** row, Py_ssize_t place) noexcept:
    cdef Py_ssize_t depth = 0
    while True:
        depth += (row[place] == <PyObject*>OPENING) - (row[place] == <PyObject*>CLOSING)
        place += 1
        if depth == 0:
            return place


cdef inline void rotate_right(PyObject** row, Py_ssize_t count) noexcept:
    cdef Py_ssize_t i
    for i in range(count - 1):
        row[i], row[count - 1] = row[count - 1], row[i]


cdef PyObject* find_by_spelling(TypeTable table, Arguments arguments, Py_ssize_t count) except? NULL:
    """As table_find. An object in the row may have died by then, but its address matches no key that lives."""
    cdef Spelling spelling
    cdef Py_ssize_t i
    spelling.count, spelling.held = 0, NULL
    for i in range(count):
        spell(&spelling, <object>arguments[i])
    return table_find(table, spelling.row, spelling.count)


cdef tuple identities_of(tuple arguments):
    """The row, as keys for a TypeTable."""
    cdef Spelling spelling
    held = []
    spelling.count, spelling.held = 0, <PyObject*>held
    for argument in arguments:
        spell(&spelling, argument)
    return tuple_of(spelling.row, spelling.count)
