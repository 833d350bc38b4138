# What the native tier wants to know of an instruction beyond its memos: whether it has run, and on which classes.
#
# Each instruction starts with the handler DO_FIRST_VISIT. Its operands are noted then, whenever it needs its helper,
# and whenever machine code fails at it.

cdef enum:
    REBOUND_NAME_MASK = 4095

# A bit of `Place.met` stands for each of these, in each of an instruction's first two operands.
cdef tuple NOTED_CLASSES = (
    object, int, float, str, list, tuple, dict, bool, type(None), range, enumerate,
    set, frozenset, slice, bytes, bytearray,
)
# By their hashes, the names of the global variables that have been given a second value.
cdef uint8_t[REBOUND_NAME_MASK + 1] REBOUND_NAMES


cdef inline int bit_for_class(Word word) noexcept:
    cdef int index
    cdef int64_t number
    if word == UNSET or read_int(word, &number):
        return 0 if word == UNSET else 2
    if not is_pointer(word):
        return 4
    # An int that is too long to unbox is like any other object.
    for index in range(2, tuple_size(<PyObject*>NOTED_CLASSES)):
        if tuple_item(<PyObject*>NOTED_CLASSES, index) == <PyObject*>type_of(pointer_in(word)):
            return 1 << index
    return 1


cdef void note_operands(Frame* frame, Instruction* pc) noexcept:
    """For a call, those are its arguments."""
    cdef Row* row = &OPERATION_ROWS[pc.row]
    cdef Place* place = &frame.body.places[pc - frame.body.start]
    cdef const char* letters = row.operands - first_field(row.operands)
    cdef uint32_t met = 0
    cdef int i, first
    if row.helper == <void*>do_call or row.helper == <void*>do_call_method:
        first = first_argument(frame, pc)
        for i in range(min(pc.d - first, 2)):
            met |= bit_for_class(word_at(frame, pc.listed[first + i] & ~1)[0]) << 16 * i
    elif row.inputs and letters[1] == c'o':
        met = bit_for_class(word_at(frame, pc.b)[0])
        if letters[2] == c'o':
            met |= bit_for_class(word_at(frame, pc.c)[0]) << 16
    if met & ~place.met:
        place.met |= met


cdef void visit_first "fs_visit_first"(Frame* frame, Instruction* pc) noexcept:
    pc.handler = frame.body.places[pc - frame.body.start].first_handler
    if frame.body.native != NULL and OPERATION_ROWS[pc.row].helper == <void*>do_loop:
        pc.handler = DO_HELPER
    note_operands(frame, pc)
    if pc.handler == DO_USE_SLICE:
        note_operands(frame, pc + 1)


def instruction_visits(Code code not None, /) -> list[tuple[bool, list[type], list[type]]]:
    """For each instruction: whether it has run, and the classes noted in its first two operands."""
    prepare_code(code)
    visits = []
    for index in range(code.length):
        met = code.body.places[index].met
        first = [cls for bit, cls in enumerate(NOTED_CLASSES) if met >> bit & 1]
        second = [cls for bit, cls in enumerate(NOTED_CLASSES, 16) if met >> bit & 1]
        visits.append((code.body.start[index].handler != DO_FIRST_VISIT, first, second))
    return visits


cdef void note_scope(Frame* frame) noexcept:
    """Keeps a function of the code in sight, whose globals show the native tier what to expect."""
    cdef Code code = <Code>frame.body.code
    if code.sample is None or code.sample() is None:
        code.sample = PyWeakref_NewRef(<object>frame.function, None)


def is_rebound(str name not None, /) -> bool:
    """Whether compiled code may have assigned twice to a global variable of this name."""
    return REBOUND_NAMES[hash(name) & REBOUND_NAME_MASK]
