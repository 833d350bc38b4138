# Operators on objects. Each such instruction is a site that is small enough to live in the instruction.
#
# Its rules are the primitives: for a pair of exact built-in classes, a handler that runs in place on unboxed numbers.
# The operation's row holds them all, `handler` is the one in use, and `seen` records which have been needed. The
# general rule, for every other class, is the row's helper. No rule can go stale, since those classes are immutable.

cdef enum Pair:
    PAIR_OTHER
    PAIR_INT_INT
    PAIR_FLOAT_FLOAT
    PAIR_FLOAT_INT
    PAIR_INT_FLOAT
    PAIR_LIST_INT
    PAIR_TUPLE_INT
    PAIR_STR_STR
    PAIR_DICT_STR
    PAIR_COUNT

cdef enum Outcome:
    IS_LESS = 1
    IS_EQUAL = 2
    IS_GREATER = 4
    IS_UNORDERED = 8

cdef enum:
    SHORT_STR = 128

cdef extern from "compat.h":
    bint FS_MANAGES_OBJECTS
    PyObject* fs_join_ascii(PyObject* left, PyObject* right, bint takes_left)

cdef extern from "Python.h":
    bint is_compact_ascii "PyUnicode_IS_COMPACT_ASCII"(PyObject*)
    void append_str "PyUnicode_Append"(PyObject** left, PyObject* right)
    bint is_interned "PyUnicode_CHECK_INTERNED"(PyObject*)
    PyObject* subscript_dict "PyDict_Type.tp_as_mapping->mp_subscript"(PyObject* table, PyObject* key)


cdef tuple classes_of_pair(int pair):
    return (
        (object, object), (int, int), (float, float), (float, int), (int, float), (list, int), (tuple, int), (str, str),
        (dict, str),
    )[pair]


cdef inline Pair classify(Word left, Word right) noexcept:
    cdef int64_t integer
    cdef double real
    if read_int(right, &integer):
        if read_int(left, &integer):
            return PAIR_INT_INT
        if read_float(left, &real):
            return PAIR_FLOAT_INT
        if is_pointer(left) and is_exact_list(pointer_in(left)):
            return PAIR_LIST_INT
        if is_pointer(left) and is_exact_tuple(pointer_in(left)):
            return PAIR_TUPLE_INT
    elif read_float(right, &real):
        if read_float(left, &real):
            return PAIR_FLOAT_FLOAT
        if read_int(left, &integer):
            return PAIR_INT_FLOAT
    elif is_pointer(left | right) and is_exact_str(pointer_in(right)):
        if is_exact_str(pointer_in(left)):
            return PAIR_STR_STR
        if is_exact_dict(pointer_in(left)):
            return PAIR_DICT_STR
    return PAIR_OTHER


cdef inline bint learn_primitive(Frame* frame, Instruction* pc, Row* row) noexcept:
    """Switches an operator to the rule for its operands. False if there is none, or it is the one that just missed."""
    cdef Pair pair = classify(word_at(frame, pc.b)[0], word_at(frame, pc.c)[0])
    cdef int handler = row.primitives[<int>pair]
    cdef int bit = 1 << (pair if handler else PAIR_OTHER)
    # Only a change is written, so that threads can share the cache line.
    if not place_of(frame).seen & bit:
        place_of(frame).seen |= bit
    if not handler or (handler == pc.handler and pair == pc.pair):
        return False
    pc.pair, pc.handler = pair, handler
    return True


cdef inline bint read_ints(Frame* frame, Instruction* pc, int64_t* left, int64_t* right) noexcept:
    return read_int(word_at(frame, pc.b)[0], left) and read_int(word_at(frame, pc.c)[0], right)


cdef inline bint read_int_as_float(Word word, double* number) noexcept:
    cdef int64_t integer
    if not read_int(word, &integer) or <uint64_t>(integer + (1LL << 53)) >> 54:
        return False
    number[0] = integer
    return True


cdef inline bint read_floats(Frame* frame, Instruction* pc, double* left, double* right) noexcept:
    if likely(pc.pair == PAIR_FLOAT_FLOAT):
        return read_float(word_at(frame, pc.b)[0], left) and read_float(word_at(frame, pc.c)[0], right)
    return read_exactly_as_floats(word_at(frame, pc.b)[0], word_at(frame, pc.c)[0], pc.pair, left, right)


cdef inline bint read_exactly_as_floats(Word first, Word second, int pair, double* left, double* right) noexcept:
    if pair == PAIR_FLOAT_INT:
        return read_float(first, left) and read_int_as_float(second, right)
    return pair == PAIR_INT_FLOAT and read_int_as_float(first, left) and read_float(second, right)


cdef inline void put_result(Frame* frame, Instruction* pc, Word word) noexcept:
    if pc.consumes & CONSUMES_BESIDE_RESULT:
        drop_pair(frame, pc)
    put_word(word_at(frame, pc.a), word)


cdef inline bint put_int(Frame* frame, Instruction* pc, int64_t number) noexcept:
    """Ends a primitive, unless its result needs a box."""
    cdef Word word
    if unlikely(not tag_int(number, &word)):
        return False
    put_result(frame, pc, word)
    return True


cdef inline bint put_float(Frame* frame, Instruction* pc, double number) noexcept:
    cdef Word word
    if unlikely(not tag_float(number, &word)):
        return False
    put_result(frame, pc, word)
    return True


cdef inline bint compute_int(int handler, int64_t left, int64_t right, int64_t* out) noexcept:
    """The operands have 62 bits at most, so a sum or a quotient cannot overflow."""
    if handler == DO_ADD_INTS:
        out[0] = left + right
    elif handler == DO_SUB_INTS:
        out[0] = left - right
    elif handler == DO_MUL_INTS:
        return not fs_mul_overflows(left, right, out)
    elif handler == DO_FLOORDIV_INTS or handler == DO_MOD_INTS:
        if right == 0:
            return False
        out[0] = floor_remainder(left, right) if handler == DO_MOD_INTS else floor_quotient(left, right)
    elif handler == DO_LSHIFT_INTS:
        return right >= 0 and not shift_overflows(left, right, out)
    elif handler == DO_RSHIFT_INTS:
        out[0] = left >> (right & 63)
        return <uint64_t>right < 64
    else:
        out[0] = left & right if handler == DO_AND_INTS else left | right if handler == DO_OR_INTS else left ^ right
    return True


cdef inline bint compute_word(int handler, Frame* frame, Instruction* pc, Word* result) noexcept:
    """The unboxed result of an arithmetic primitive. False for any other handler, or if the helper must do it."""
    cdef int64_t i, j
    cdef double x, y
    if DO_ADD_INTS <= handler <= DO_XOR_INTS:
        return read_ints(frame, pc, &i, &j) and compute_int(handler, i, j, &i) and likely(tag_int(i, result))
    if handler == DO_TRUEDIV_INTS:
        if not (read_int_as_float(word_at(frame, pc.b)[0], &x) and read_int_as_float(word_at(frame, pc.c)[0], &y)):
            return False
    elif not (DO_ADD_FLOATS <= handler <= DO_TRUEDIV_FLOATS and read_floats(frame, pc, &x, &y)):
        return False
    if handler == DO_TRUEDIV_INTS or handler == DO_TRUEDIV_FLOATS:
        return y != 0 and likely(tag_float(x / y, result))
    x = x + y if handler == DO_ADD_FLOATS else x - y if handler == DO_SUB_FLOATS else x * y
    return likely(tag_float(x, result))


cdef inline bint run_arithmetic(int handler, Frame* frame, Instruction* pc) noexcept:
    cdef Word word
    if unlikely(not compute_word(handler, frame, pc, &word)):
        return False
    put_result(frame, pc, word)
    return True


cdef inline bint negate_number(Frame* frame, Instruction* pc) noexcept:
    cdef Word word = word_at(frame, pc.b)[0]
    cdef int64_t i
    cdef double x
    return (read_int(word, &i) and put_int(frame, pc, -i)) or (read_float(word, &x) and put_float(frame, pc, -x))


cdef inline int compare_strs(Frame* frame, Instruction* pc) noexcept:
    """The truth of a comparison of exact strings, or -1 for other operands."""
    cdef Word left = word_at(frame, pc.b)[0], right = word_at(frame, pc.c)[0]
    if not (is_pointer(left | right) and is_exact_str(pointer_in(left)) and is_exact_str(pointer_in(right))):
        return -1
    cdef int same = -1
    if pc.outcomes in (IS_EQUAL, IS_LESS | IS_GREATER | IS_UNORDERED):
        same = same_text(pointer_in(left), pointer_in(right))
    if same >= 0:
        return same == (pc.outcomes == IS_EQUAL)
    return int_outcome(order_of_strs(pointer_in(left), pointer_in(right)), 0) & pc.outcomes != 0


cdef inline int same_text(PyObject* left, PyObject* right) noexcept:
    """Whether two exact strings are equal, or -1 if CPython must say."""
    if left == right or is_interned(left) and is_interned(right):
        return left == right
    return fs_same_text(left, right)


cdef inline int int_outcome(int64_t left, int64_t right) noexcept:
    return 1 << ((left >= right) + (left > right))


cdef inline int float_outcome(double left, double right) noexcept:
    return IS_LESS if left < right else IS_GREATER if left > right else IS_EQUAL if left == right else IS_UNORDERED


cdef inline Instruction* put_truth(Frame* frame, Instruction* pc, bint truth) noexcept:
    """Ends a comparison, and takes the branch that follows it without making the bool."""
    if pc.follower != DO_JUMP_IF and pc.follower != DO_JUMP_UNLESS:
        put_result(frame, pc, word_of(new_ref(TRUE_OBJECT if truth else FALSE_OBJECT)))
        return pc + 1
    drop_pair(frame, pc)
    if truth == (pc.follower == DO_JUMP_IF):
        return jump_target(pc + 1)
    return pc + 2


cdef inline PyObject** find_item(Frame* frame, Instruction* pc) noexcept:
    """The place of an item of an exact list or tuple, or NULL."""
    cdef Word word = word_at(frame, pc.b)[0]
    cdef PyObject* items = pointer_in(word)
    cdef int64_t index
    if not is_pointer(word) or not read_int(word_at(frame, pc.c)[0], &index):
        return NULL
    # Another thread may resize a list, so without a GIL that is left to CPython.
    if not (not FS_FREE_THREADED and is_exact_list(items) if pc.pair == PAIR_LIST_INT else is_exact_tuple(items)):
        return NULL
    if index < 0:
        index += sequence_size(items)
    return sequence_items(items) + index if <uint64_t>index < <uint64_t>sequence_size(items) else NULL


cdef inline bint is_dict_and_str(Word left, Word right) noexcept:
    return is_pointer(left | right) and is_exact_dict(pointer_in(left)) and is_exact_str(pointer_in(right))


cdef inline PyObject* quiet_key(Instruction* pc, PyObject* table, PyObject* key) noexcept:
    """Borrowed; NULL if the key is missing or CPython must look. Only a constant key is worth a guess at its place."""
    return fs_record_item(table, key, &pc.outcomes) if layouts_are_known and pc.c < 0 else NULL


cdef inline Instruction* look_up_key(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* table = pointer_in(word_at(frame, pc.b)[0])
    cdef PyObject* key = pointer_in(word_at(frame, pc.c)[0])
    cdef PyObject* found = quiet_key(pc, table, key)
    return finish(frame, pc, subscript_dict(table, key) if found == NULL else new_ref(found))


cdef inline bint are_strs(Frame* frame, Instruction* pc) noexcept:
    cdef Word left = word_at(frame, pc.b)[0], right = word_at(frame, pc.c)[0]
    return is_pointer(left | right) and is_exact_str(pointer_in(left)) and is_exact_str(pointer_in(right))


cdef Instruction* add_strs "fs_add_strs"(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* text = object_in(frame, pc.b)
    cdef PyObject* right = object_in(frame, pc.c)
    # If nothing can see the left string afterwards it is extended, so that `s += t` in a loop takes linear time.
    cdef bint takes_left = (pc.a == pc.b or pc.consumes & CONSUMES_B) and text != right
    cdef PyObject* joined = fs_join_ascii(text, right, takes_left) if are_short_ascii(text, right) else NULL
    if not takes_left:
        return finish(frame, pc, concatenate_strs(text, right) if joined == NULL else joined)
    word_at(frame, pc.b)[0] = UNSET
    if joined == NULL:
        append_str(&text, right)
    return finish(frame, pc, text if joined == NULL else joined)


cdef inline bint are_short_ascii(PyObject* left, PyObject* right) noexcept:
    if not (FS_MANAGES_OBJECTS and is_compact_ascii(left) and is_compact_ascii(right)):
        return False
    return str_length(left) != 0 and str_length(right) != 0 and str_length(left) + str_length(right) <= SHORT_STR
