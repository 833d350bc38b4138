# What the native tier wants to know of an instruction beyond its memos: whether it has run, and on which classes.
#
# Each instruction starts with the handler DO_FIRST_VISIT. Its operands are noted then, whenever it needs its helper,
# and whenever machine code fails at it.

cdef extern from "interpreter/native_layout.h":
    bint fs_compares_by_identity(PyTypeObject*)

cdef enum:
    REBOUND_NAME_MASK = 4095
    LARGEST_SCOPE_TO_SEARCH = 2000

cdef enum Noted:
    NOTED_OBJECT, NOTED_OWN_EQUALITY, NOTED_LONG_INT, NOTED_ARRAY, NOTED_DEQUE, NOTED_INT, NOTED_FLOAT

# A bit of `Place.met` stands for each of these, in each of an instruction's first two operands.
cdef tuple NOTED_CLASSES = (
    object, "own equality", "long int", "array.array", "collections.deque", int, float, str, list, tuple, dict, bool,
    type(None), range, enumerate, set, frozenset, slice, bytes, bytearray, complex,
)
# The address of an immutable class, above how it is noted. A stale one only makes machine code guess wrong.
cdef uint64_t[64] NOTED_LATELY
# By their hashes, the names of the global variables that have been given a second value.
cdef uint8_t[REBOUND_NAME_MASK + 1] REBOUND_NAMES


cdef inline int noted_as(PyObject* obj) noexcept:
    cdef PyTypeObject* cls = type_of(obj)
    if cls == <PyTypeObject*>int:
        return NOTED_INT if read_long_int(obj) != INT64_MIN else NOTED_LONG_INT
    if not class_slots(cls).tp_flags & Py_TPFLAGS_IMMUTABLETYPE:
        return noted_by_equality(cls)
    cdef uint64_t* lately = &NOTED_LATELY[<uintptr_t>cls * 0x9E3779B97F4A7C15ULL >> 58]
    if unlikely(lately[0] >> 8 != <uintptr_t>cls):
        lately[0] = <uint64_t><uintptr_t>cls << 8 | noted_built_in(cls)
    return <uint8_t>lately[0]


@cython.callspec("Py_NO_INLINE")
cdef int noted_built_in(PyTypeObject* cls) noexcept:
    cdef int index
    for index in range(NOTED_FLOAT, tuple_size(<PyObject*>NOTED_CLASSES)):
        if tuple_item(<PyObject*>NOTED_CLASSES, index) == <PyObject*>cls:
            return index
    # The core does not import these.
    if strcmp(class_name(cls), b"array.array") == 0:
        return NOTED_ARRAY
    return NOTED_DEQUE if strcmp(class_name(cls), b"collections.deque") == 0 else noted_by_equality(cls)


cdef inline int noted_by_equality(PyTypeObject* cls) noexcept:
    return NOTED_OBJECT if fs_compares_by_identity(cls) else NOTED_OWN_EQUALITY


cdef inline uint64_t bit_for_class(Word word) noexcept:
    if is_pointer(word):
        return 1ULL << noted_as(pointer_in(word))
    return 0 if word == UNSET else 1ULL << (NOTED_INT if word & TAG_BITS == TAG_INT else NOTED_FLOAT)


cdef void note_operands(Frame* frame, Instruction* pc, bint declined) noexcept:
    """For a call, those are its arguments. `declined` says that the instruction's handler could not run it."""
    cdef Row* row = &OPERATION_ROWS[pc.row]
    cdef Place* place = &frame.body.places[pc - frame.body.start]
    cdef const char* letters = row.operands - first_field(row.operands)
    cdef uint64_t met = 0
    cdef int i, first
    if row.helper == <void*>do_call or row.helper == <void*>do_call_method:
        first = first_argument(frame, pc)
        for i in range(min(pc.d - first, 2)):
            met |= bit_for_class(word_at(frame, pc.listed[first + i] & ~1)[0]) << 32 * i
    elif row.inputs and letters[1] == c'o':
        met = bit_for_class(word_at(frame, pc.b)[0])
        if letters[2] == c'o':
            met |= bit_for_class(word_at(frame, pc.c)[0]) << 32
        if row.is_operator and pc.pair == PAIR_INT_INT and pc.handler == row.primitives[<int>PAIR_INT_INT] and declined:
            met |= 1ULL << NOTED_LONG_INT  # the result must have been one
    if met & ~place.met:
        place.met |= met


cdef void visit_first "fs_visit_first"(Frame* frame, Instruction* pc) noexcept:
    pc.handler = frame.body.places[pc - frame.body.start].first_handler
    if frame.body.native != NULL and OPERATION_ROWS[pc.row].helper == <void*>do_loop:
        pc.handler = DO_HELPER
    note_operands(frame, pc, False)
    if pc.handler == DO_USE_SLICE:
        note_operands(frame, pc + 1, False)


def instruction_visits(Code code not None, /) -> list[tuple[bool, list, list]]:
    """For each instruction: whether it has run, and the classes noted in its first two operands."""
    prepare_code(code)
    visits = []
    for index in range(code.length):
        met = code.body.places[index].met
        first = [cls for bit, cls in enumerate(NOTED_CLASSES) if met >> bit & 1]
        second = [cls for bit, cls in enumerate(NOTED_CLASSES, 32) if met >> bit & 1]
        visits.append((code.body.start[index].handler != DO_FIRST_VISIT, first, second))
    return visits


cdef void note_scope(Function function) noexcept:
    """Keeps in sight a function whose globals show the native tier what to expect of this one's code."""
    if function.code.sample is not None and function.code.sample() is not None:
        return
    sample = function
    # A closure or a generator expression may be gone by then, and a function that the globals hold will not.
    if type(function.globals) is dict and len(<dict>function.globals) <= LARGEST_SCOPE_TO_SEARCH:
        for each in list((<dict>function.globals).values()):
            if type(each) is Function and (<Function>each).globals is function.globals:
                sample = each if (<Function>each).builtins is function.builtins else sample
    function.code.sample = PyWeakref_NewRef(sample, None)


def is_rebound(str name not None, /) -> bool:
    """Whether compiled code may have assigned twice to a global variable of this name."""
    return REBOUND_NAMES[hash(name) & REBOUND_NAME_MASK]
