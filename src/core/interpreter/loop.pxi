# The interpreter's loop.
#
# A case here is only the fast way through an operation: it either finishes the instruction and continues, or changes
# nothing and falls out to `perform`, where the helper from the operation table has the whole meaning.

cdef Instruction* perform(Machine* machine, Frame* frame, Instruction* pc, int missed) except NULL:
    """Runs one instruction by its helper, and gives the next."""
    cdef Row* row = &OPERATION_ROWS[pc.row]
    cdef PyObject* first
    cdef Scalar result, second
    cdef int status
    if row.shape == TAKES_FRAME:
        return (<FrameHelper>row.helper)(machine, frame, pc)
    if row.shape == GIVES_SCALAR:
        second.i = pc.c
        if row.operands[2] and row.operands[2] != c'v':
            second = scalar_at(frame, pc.c)[0]
        if (<ScalarHelper>row.helper)(&result, scalar_at(frame, pc.b)[0], second) < 0:
            return NULL
        scalar_at(frame, pc.a)[0] = result
        return pc + 1
    if row.is_operator and learn_primitive(frame, pc, row, missed):
        return pc
    first = object_at(frame, pc.b)
    if row.shape == GIVES_OBJECT:
        if row.inputs == 1:
            return finish(frame, pc, (<UnaryHelper>row.helper)(first))
        return finish(frame, pc, (<BinaryHelper>row.helper)(first, object_at(frame, pc.c)))
    if row.inputs == 1:
        status = (<UnaryStatus>row.helper)(first)
    elif row.inputs == 2:
        status = (<BinaryStatus>row.helper)(first, object_at(frame, pc.c))
    else:
        status = (<TernaryStatus>row.helper)(first, object_at(frame, pc.c), object_at(frame, pc.d))
    if status < 0:
        return NULL
    drop_operands(frame, pc)
    if pc.a:
        scalar_at(frame, pc.a).i = status
    return pc + 1


ctypedef Instruction* (*Performer)(Machine*, Frame*, Instruction*, int) noexcept


cdef inline int64_t int_b(Frame* frame, Instruction* pc) noexcept:
    return scalar_at(frame, pc.b).i


cdef inline int64_t int_c(Frame* frame, Instruction* pc) noexcept:
    return scalar_at(frame, pc.c).i


cdef inline double float_b(Frame* frame, Instruction* pc) noexcept:
    return scalar_at(frame, pc.b).f


cdef inline double float_c(Frame* frame, Instruction* pc) noexcept:
    return scalar_at(frame, pc.c).f


cdef inline Instruction* set_int(Frame* frame, Instruction* pc, int64_t number) noexcept:
    scalar_at(frame, pc.a).i = number
    return pc + 1


cdef inline Instruction* set_float(Frame* frame, Instruction* pc, double number) noexcept:
    scalar_at(frame, pc.a).f = number
    return pc + 1


cdef inline int plain_truth(Word word) noexcept:
    """1 or 0 for a bool, None or an unboxed int, and -1 for anything else."""
    if word == word_of(TRUE_OBJECT):
        return 1
    if word == word_of(FALSE_OBJECT) or word == word_of(NONE_OBJECT):
        return 0
    return word != TAG_INT if word & TAG_BITS == TAG_INT else -1


cdef void interpret(Machine* machine, Instruction* pc) noexcept:
    cdef Frame* frame = machine.entry
    cdef Frame* other
    cdef Handler handler
    cdef int64_t i, j
    cdef double x, y
    cdef Word word
    cdef PyObject** item
    cdef char* element
    if pc == NULL:
        pc = unwind(machine)
    while True:
        handler = <Handler>pc.handler
        if unlikely(handler == DO_SITE_PRIMITIVE):
            handler = <Handler>pc.rule if keeps_primitive(frame, pc) else DO_HELPER

        # Control
        if handler == DO_JUMP:
            pc = jump_target(pc)
            continue
        elif handler == DO_LOOP:
            if likely(not needs_attention(machine)):
                pc = jump_target(pc)
                continue
        elif handler == DO_JUMP_LT:
            if int_b(frame, pc) < int_c(frame, pc):
                pc = jump_target(pc)
                continue
            pc += 1
            continue
        elif handler == DO_JUMP_LE:
            if int_b(frame, pc) <= int_c(frame, pc):
                pc = jump_target(pc)
                continue
            pc += 1
            continue
        elif handler == DO_JUMP_EQ:
            if int_b(frame, pc) == int_c(frame, pc):
                pc = jump_target(pc)
                continue
            pc += 1
            continue
        elif handler == DO_JUMP_NE:
            if int_b(frame, pc) != int_c(frame, pc):
                pc = jump_target(pc)
                continue
            pc += 1
            continue
        elif handler == DO_JUMP_UINTS:
            i = int_outcome(int_b(frame, pc) ^ INT64_MIN, int_c(frame, pc) ^ INT64_MIN)
            pc = jump_target(pc) if i & pc.d else pc + 1
            continue
        elif handler == DO_JUMP_FLOATS:
            pc = jump_target(pc) if float_outcome(float_b(frame, pc), float_c(frame, pc)) & pc.d else pc + 1
            continue
        elif handler == DO_JUMP_TABLE:
            pc += 1 + min(<uint64_t>int_b(frame, pc), <uint64_t>pc.c)
            continue
        elif handler == DO_JUMP_IF or handler == DO_JUMP_UNLESS:
            i = plain_truth(word_at(frame, pc.b)[0])
            if i >= 0:
                drop_pair(frame, pc)
                pc = jump_target(pc) if i == (handler == DO_JUMP_IF) else pc + 1
                continue
        elif handler == DO_JUMP_IF_SAME or handler == DO_JUMP_UNLESS_SAME:
            if is_pointer(word_at(frame, pc.b)[0] | word_at(frame, pc.c)[0]):
                i = int_b(frame, pc) == int_c(frame, pc)
                drop_pair(frame, pc)
                pc = jump_target(pc) if i == (handler == DO_JUMP_IF_SAME) else pc + 1
                continue
        elif handler == DO_CALL or handler == DO_CALL_METHOD:
            i = handler == DO_CALL_METHOD and lacks_receiver(frame, pc)
            other = enter_plainly(machine, frame, pc, word_at(frame, pc.b)[0], i)
            if other != NULL:
                frame, pc = other, other.pc
                continue
        elif handler == DO_SITE:
            other = enter_site_target(machine, frame, pc)
            if other != NULL:
                frame, pc = other, other.pc
                continue
        elif handler == DO_RETURN:
            # The frame ends, so a variable is given away like a temporary.
            if likely(take_operand(frame, pc.b, pc.b > 0, &word)):
                if frame.caller == NULL:
                    machine.result = object_from(word)
                    return
                other = pop_frame(machine, frame)
                release_frame(frame)
                frame = give_to_caller(other, word)
                pc = frame.pc + 1
                continue
        elif handler == DO_EXIT:
            return
        elif handler == DO_NOTHING:
            pc += 1
            continue

        # Registers
        elif handler == DO_MOVE:
            if take_operand(frame, pc.b, pc.consumes, &word):
                put_word(word_at(frame, pc.a), word)
                pc += 1
                continue
        elif handler == DO_MOVE_SCALAR:
            pc = set_int(frame, pc, int_b(frame, pc))
            continue
        elif handler == DO_CLEAR:
            frame.pc = pc
            clear_registers(word_at(frame, pc.a), pc.b)
            pc += 1
            continue
        elif handler == DO_CHECK_SET:
            if likely(word_at(frame, pc.b)[0] != UNSET):
                pc += 1
                continue
        elif handler == DO_LOAD_FREE:
            if not FS_FREE_THREADED and (<Cell>free_cell(frame, pc.b)).content is not NO_VALUE:
                put_word(word_at(frame, pc.a), word_of(new_ref(<PyObject*>(<Cell>free_cell(frame, pc.b)).content)))
                pc += 1
                continue
        elif handler == DO_CURRENT_FUNCTION:
            put_word(word_at(frame, pc.a), word_of(new_ref(frame.function)))
            pc += 1
            continue

        # Conversions
        elif handler == DO_BOX_INT:
            i = int_b(frame, pc)
            if pc.c == KIND_BOOLEAN:
                pc = put_truth(frame, pc, i != 0)
                continue
            if (i >= 0 or pc.c != KIND_UINT64) and put_int(frame, pc, i):
                pc += 1
                continue
        elif handler == DO_BOX_FLOAT:
            if put_float(frame, pc, float_b(frame, pc)):
                pc += 1
                continue
        elif handler == DO_UNBOX_INT:
            if read_int(word_at(frame, pc.b)[0], &i) and (
                pc.c == KIND_INT64 or is_integer_kind(<ValueKind>pc.c) and integer_fits(<ValueKind>pc.c, i)
            ):
                drop_pair(frame, pc)
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_UNBOX_FLOAT:
            if pc.c == KIND_FLOAT64 and read_float(word_at(frame, pc.b)[0], &x):
                drop_pair(frame, pc)
                pc = set_float(frame, pc, x)
                continue
        elif handler == DO_NARROW_INT:
            if likely(integer_fits(<ValueKind>pc.c, int_b(frame, pc))):
                pc = set_int(frame, pc, int_b(frame, pc))
                continue
        elif handler == DO_WRAP_INT:
            pc = set_int(frame, pc, wrap_integer(<ValueKind>pc.c, int_b(frame, pc)).i)
            continue
        elif handler == DO_INT_TO_FLOAT:
            pc = set_float(frame, pc, <double>int_b(frame, pc))
            continue

        # Typed arrays and arithmetic
        elif handler == DO_LOAD_ELEMENT:
            element = find_element(frame, pc, pc.d, False)
            if likely(element != NULL):
                i = load_scalar(<ValueKind>pc.d, element).i
                drop_pair(frame, pc)
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_STORE_ELEMENT:
            element = find_element(frame, pc, pc.a, True)
            if likely(element != NULL):
                store_scalar(<ValueKind>pc.a, element, scalar_at(frame, pc.d)[0])
                drop_pair(frame, pc)
                pc += 1
                continue
        elif handler == DO_ADD_INT:
            if likely(not fs_add_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_SUB_INT:
            if likely(not fs_sub_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_MUL_INT:
            if likely(not fs_mul_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_FLOORDIV_INT:
            if likely(int_c(frame, pc) > 0):
                pc = set_int(frame, pc, floor_quotient(int_b(frame, pc), int_c(frame, pc)))
                continue
        elif handler == DO_MOD_INT:
            if likely(int_c(frame, pc) > 0):
                pc = set_int(frame, pc, floor_remainder(int_b(frame, pc), int_c(frame, pc)))
                continue
        elif handler == DO_LSHIFT_INT:
            if likely(int_c(frame, pc) >= 0 and not shift_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_RSHIFT_INT:
            if likely(<uint64_t>int_c(frame, pc) < 64):
                pc = set_int(frame, pc, int_b(frame, pc) >> int_c(frame, pc))
                continue
        elif handler == DO_RSHIFT_UINT:
            if likely(<uint64_t>int_c(frame, pc) < 64):
                pc = set_int(frame, pc, <uint64_t>int_b(frame, pc) >> int_c(frame, pc))
                continue
        elif handler == DO_AND_INT:
            pc = set_int(frame, pc, int_b(frame, pc) & int_c(frame, pc))
            continue
        elif handler == DO_OR_INT:
            pc = set_int(frame, pc, int_b(frame, pc) | int_c(frame, pc))
            continue
        elif handler == DO_XOR_INT:
            pc = set_int(frame, pc, int_b(frame, pc) ^ int_c(frame, pc))
            continue
        elif handler == DO_WRAPPING_ADD:
            pc = set_int(frame, pc, <uint64_t>int_b(frame, pc) + <uint64_t>int_c(frame, pc))
            continue
        elif handler == DO_WRAPPING_SUB:
            pc = set_int(frame, pc, <uint64_t>int_b(frame, pc) - <uint64_t>int_c(frame, pc))
            continue
        elif handler == DO_WRAPPING_MUL:
            pc = set_int(frame, pc, <uint64_t>int_b(frame, pc) * <uint64_t>int_c(frame, pc))
            continue
        elif handler == DO_ADD_FLOAT:
            pc = set_float(frame, pc, float_b(frame, pc) + float_c(frame, pc))
            continue
        elif handler == DO_SUB_FLOAT:
            pc = set_float(frame, pc, float_b(frame, pc) - float_c(frame, pc))
            continue
        elif handler == DO_MUL_FLOAT:
            pc = set_float(frame, pc, float_b(frame, pc) * float_c(frame, pc))
            continue
        elif handler == DO_TRUEDIV_FLOAT:
            if likely(float_c(frame, pc) != 0):
                pc = set_float(frame, pc, float_b(frame, pc) / float_c(frame, pc))
                continue

        # The primitive rules. Their ints have 62 bits at most, so a sum or a quotient cannot overflow.
        elif handler == DO_ADD_INTS:
            if read_ints(frame, pc, &i, &j) and put_int(frame, pc, i + j):
                pc += 1
                continue
        elif handler == DO_SUB_INTS:
            if read_ints(frame, pc, &i, &j) and put_int(frame, pc, i - j):
                pc += 1
                continue
        elif handler == DO_MUL_INTS:
            if read_ints(frame, pc, &i, &j) and not fs_mul_overflows(i, j, &i) and put_int(frame, pc, i):
                pc += 1
                continue
        elif handler == DO_TRUEDIV_INTS:
            if read_int_as_float(word_at(frame, pc.b)[0], &x) and read_int_as_float(word_at(frame, pc.c)[0], &y):
                if y != 0 and put_float(frame, pc, x / y):
                    pc += 1
                    continue
        elif handler == DO_FLOORDIV_INTS:
            if read_ints(frame, pc, &i, &j) and j != 0 and put_int(frame, pc, floor_quotient(i, j)):
                pc += 1
                continue
        elif handler == DO_MOD_INTS:
            if read_ints(frame, pc, &i, &j) and j != 0 and put_int(frame, pc, floor_remainder(i, j)):
                pc += 1
                continue
        elif handler == DO_LSHIFT_INTS:
            if read_ints(frame, pc, &i, &j) and j >= 0 and not shift_overflows(i, j, &i) and put_int(frame, pc, i):
                pc += 1
                continue
        elif handler == DO_RSHIFT_INTS:
            if read_ints(frame, pc, &i, &j) and <uint64_t>j < 64 and put_int(frame, pc, i >> j):
                pc += 1
                continue
        elif handler == DO_AND_INTS:
            if read_ints(frame, pc, &i, &j) and put_int(frame, pc, i & j):
                pc += 1
                continue
        elif handler == DO_OR_INTS:
            if read_ints(frame, pc, &i, &j) and put_int(frame, pc, i | j):
                pc += 1
                continue
        elif handler == DO_XOR_INTS:
            if read_ints(frame, pc, &i, &j) and put_int(frame, pc, i ^ j):
                pc += 1
                continue
        elif handler == DO_COMPARE_INTS:
            if read_ints(frame, pc, &i, &j):
                pc = put_truth(frame, pc, int_outcome(i, j) & pc.outcomes != 0)
                continue
        elif handler == DO_ADD_FLOATS:
            if read_floats(frame, pc, &x, &y) and put_float(frame, pc, x + y):
                pc += 1
                continue
        elif handler == DO_SUB_FLOATS:
            if read_floats(frame, pc, &x, &y) and put_float(frame, pc, x - y):
                pc += 1
                continue
        elif handler == DO_MUL_FLOATS:
            if read_floats(frame, pc, &x, &y) and put_float(frame, pc, x * y):
                pc += 1
                continue
        elif handler == DO_TRUEDIV_FLOATS:
            if read_floats(frame, pc, &x, &y) and y != 0 and put_float(frame, pc, x / y):
                pc += 1
                continue
        elif handler == DO_COMPARE_FLOATS:
            if read_floats(frame, pc, &x, &y):
                pc = put_truth(frame, pc, float_outcome(x, y) & pc.outcomes != 0)
                continue
        elif handler == DO_NEGATE:
            word = word_at(frame, pc.b)[0]
            if (read_int(word, &i) and put_int(frame, pc, -i)) or (read_float(word, &x) and put_float(frame, pc, -x)):
                pc += 1
                continue
        elif handler == DO_GET_ITEM:
            item = find_item(frame, pc)
            if item != NULL:
                put_result(frame, pc, word_of(new_ref(item[0])))
                pc += 1
                continue
        elif handler == DO_SET_ITEM:
            item = find_item(frame, pc) if pc.pair == PAIR_LIST_INT else NULL
            if item != NULL and replace_item(frame, pc, item):
                pc += 1
                continue
        elif handler == DO_APPEND_STR:
            if can_append_in_place(frame, pc):
                frame.pc = pc
                pc = append_in_place(frame, pc)
                if pc == NULL:
                    pc = unwind(machine)
                    frame = machine.entry.innermost
                continue
        elif handler == DO_HELPER:
            pass
        else:
            fs_unreachable()

        frame.pc = pc
        pc = (<Performer>perform)(machine, frame, pc, handler)
        if unlikely(pc == NULL):
            pc = unwind(machine)
        frame = machine.entry.innermost
