# The interpreter's loop.
#
# A case here is only the fast way through an operation: it either finishes the instruction and continues, or changes
# nothing and falls out to `perform`, where the helper from the operation table has the whole meaning.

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


cdef inline Instruction* go_round(Instruction* edge, bint test_jumps) noexcept:
    if likely(test_jumps):
        return <Instruction*>(<char*>edge + edge.d)
    return jump_target(edge) + 1


cdef inline Instruction* or_unwind(Machine* machine, Frame** frame, Instruction* following) noexcept:
    if unlikely(following == NULL):
        following = unwind(machine)
        frame[0] = machine.entry.innermost
    return following


cdef void interpret "fs_interpret"(Machine* machine, Instruction* pc) noexcept:
    """Runs the innermost frame from `pc`, or raises the pending error if that is NULL. No machine means set-up."""
    cdef Frame* frame
    cdef Frame* other
    cdef Frame* last_caller = NULL
    cdef int handler
    cdef int64_t i, j
    cdef double x, y
    cdef Word word
    cdef PyObject** item
    cdef PyObject* member
    cdef Memo* memo
    cdef Instruction* following
    if unlikely(pc == NULL):
        if machine == NULL:
            fs_prepare_cases()
            return
        pc = unwind(machine)
    frame = machine.entry.innermost
    while True:
        handler = pc.handler
        fs_go_to_case(handler)
        fs_switch()

        # Control
        if handler == DO_JUMP:
            fs_case(handler)
            pc = jump_target(pc)
            continue
        elif handler == DO_LOOP:
            fs_case(handler)
            if likely(not must_pause(machine)):
                pc = jump_target(pc)
                if pc.handler == DO_ADVANCE and likely(pc.outcomes and advance_in_place(frame, pc)):
                    pc += 1
                continue
        elif handler == DO_LOOP_WHILE_LT:
            fs_case(handler)
            if likely(not must_pause(machine)):
                pc = go_round(pc, int_b(frame, pc) < int_c(frame, pc))
                continue
        elif handler == DO_ADD_AND_LOOP:
            fs_case(handler)
            if likely(not fs_add_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                if likely(not must_pause(machine)):
                    pc = go_round(pc, int_b(frame, pc) < int_c(frame, pc))
                continue
        elif handler == DO_LOOP_WHILE:
            fs_case(handler)
            if likely(not must_pause(machine)):
                pc = go_round(pc, int_outcome(int_b(frame, pc), int_c(frame, pc)) & pc.outcomes != 0)
                continue
        elif handler == DO_JUMP_LT:
            fs_case(handler)
            if int_b(frame, pc) < int_c(frame, pc):
                pc = jump_target(pc)
                continue
            pc += 1
            continue
        elif handler == DO_JUMP_LE:
            fs_case(handler)
            if int_b(frame, pc) <= int_c(frame, pc):
                pc = jump_target(pc)
                continue
            pc += 1
            continue
        elif handler == DO_JUMP_EQ:
            fs_case(handler)
            if int_b(frame, pc) == int_c(frame, pc):
                pc = jump_target(pc)
                continue
            pc += 1
            continue
        elif handler == DO_JUMP_NE:
            fs_case(handler)
            if int_b(frame, pc) != int_c(frame, pc):
                pc = jump_target(pc)
                continue
            pc += 1
            continue
        elif handler == DO_JUMP_UINTS:
            fs_case(handler)
            i = int_outcome(int_b(frame, pc) ^ INT64_MIN, int_c(frame, pc) ^ INT64_MIN)
            pc = jump_target(pc) if i & pc.d else pc + 1
            continue
        elif handler == DO_JUMP_FLOATS:
            fs_case(handler)
            pc = jump_target(pc) if float_outcome(float_b(frame, pc), float_c(frame, pc)) & pc.d else pc + 1
            continue
        elif handler == DO_JUMP_TABLE:
            fs_case(handler)
            pc += 1 + min(<uint64_t>int_b(frame, pc), <uint64_t>pc.c)
            continue
        elif handler == DO_JUMP_IF or handler == DO_JUMP_UNLESS:
            fs_case(handler)
            i = quiet_truth(word_at(frame, pc.b)[0])
            if i >= 0:
                drop_pair(frame, pc)
                pc = jump_target(pc) if i == (pc.handler == DO_JUMP_IF) else pc + 1
                continue
        elif handler == DO_JUMP_IF_SAME or handler == DO_JUMP_UNLESS_SAME:
            fs_case(handler)
            if is_pointer(word_at(frame, pc.b)[0] | word_at(frame, pc.c)[0]):
                i = int_b(frame, pc) == int_c(frame, pc)
                drop_pair(frame, pc)
                pc = jump_target(pc) if i == (pc.handler == DO_JUMP_IF_SAME) else pc + 1
                continue
        elif handler == DO_CALL:
            fs_case(handler)
            other = enter_operand(machine, frame, pc, 0)
            if likely(other != NULL):
                last_caller, frame, pc = frame, other, first_instruction(other)
                continue
        elif handler == DO_CALL_METHOD:
            fs_case(handler)
            other = enter_operand(machine, frame, pc, lacks_receiver(frame, pc))
            if likely(other != NULL):
                last_caller, frame, pc = frame, other, first_instruction(other)
                continue
        elif handler == DO_CALL_ANY:
            fs_case(handler)
            i = first_argument(frame, pc)
            if is_plain_host_call(machine, frame, pc):
                pc = or_unwind(machine, &frame, (<HostCaller>call_host)(frame, pc, i))
                continue
            other = enter_any(machine, frame, pc, i)
            if likely(other != NULL):
                last_caller, frame, pc = frame, other, first_instruction(other)
                continue
        elif handler == DO_CALL_LEN:
            fs_case(handler)
            if likely(call_len(frame, pc)):
                pc += 1
                continue
            if is_plain_host_call(machine, frame, pc):
                pc = or_unwind(machine, &frame, (<HostCaller>call_host)(frame, pc, first_argument(frame, pc)))
                continue
        elif handler == DO_CALL_APPEND:
            fs_case(handler)
            if likely(call_append(frame, pc)):
                pc = past_discarded_none(frame, pc)
                continue
            if is_plain_host_call(machine, frame, pc):
                pc = or_unwind(machine, &frame, (<HostCaller>call_host)(frame, pc, first_argument(frame, pc)))
                continue
        elif handler == DO_CALL_SUPER:
            fs_case(handler)
            if likely(call_super_method(frame, pc)):
                pc += 1
                continue
        elif handler == DO_ADVANCE:
            fs_case(handler)
            if likely(pc.outcomes and advance_in_place(frame, pc)):
                pc += 1
                continue
            if likely(next_slot(word_at(frame, pc.c)[0]) != NULL):
                frame.pc = pc
                pc = or_unwind(machine, &frame, advance_iterator(frame, pc))
                continue
        elif handler == DO_YIELD:
            fs_case(handler)
            if likely(may_suspend(machine, frame)):
                machine.result = take_boxed(frame, pc.b, pc.consumes, NULL)
                if likely(machine.result != NULL):
                    frame.pc = pc
                    if machine.sink == NULL or not pour(machine.sink, machine.result):
                        machine.suspended = True
                        return
                    pc = in_best_tier(frame, finish(frame, pc, new_ref(NONE_OBJECT)))
                    continue
        elif handler == DO_DELEGATE:
            fs_case(handler)
            frame.pc = pc
            pc = or_unwind(machine, &frame, (<FrameHelper>do_delegate)(machine, frame, pc))
            continue
        elif handler == DO_SITE_FIELD:
            fs_case(handler)
            if likely(get_known_field(frame, pc)):
                pc += 1
                continue
        elif handler == DO_SITE_STORE:
            fs_case(handler)
            memo = find_shape_memo(frame, pc)
            following = NULL if unlikely(memo == NULL) else store_field(frame, pc, memo)
            if likely(following != NULL):
                pc = following
                continue
        elif handler == DO_SITE_METHOD:
            fs_case(handler)
            other = enter_known_method(machine, frame, pc)
            if likely(other != NULL):
                last_caller, frame, pc = frame, other, first_instruction(other)
                continue
        elif handler == DO_SITE_CALL:
            fs_case(handler)
            other = enter_operand(machine, frame, pc, FIRST_SITE_ARGUMENT + 1)
            if likely(other != NULL):
                last_caller, frame, pc = frame, other, first_instruction(other)
                continue
        elif handler == DO_SITE_MEMO:
            fs_case(handler)
            memo = find_site_memo(frame, pc)
            if is_call(memo):
                other = enter_site_memo(machine, frame, pc, memo)
                if likely(other != NULL):
                    last_caller, frame, pc = frame, other, first_instruction(other)
                    continue
            else:
                following = run_site_memo(frame, pc, memo)
                if likely(following != NULL):
                    pc = following
                    continue
        elif handler == DO_SITE:
            fs_case(handler)
            other = enter_site_target(machine, frame, pc)
            if likely(other != NULL):
                last_caller, frame, pc = frame, other, first_instruction(other)
                continue
        elif handler == DO_RETURN:
            fs_case(handler)
            # The frame ends, so a variable is given away like a temporary.
            if likely(take_operand(frame, pc.b, pc.b > 0, &word)):
                if frame.caller == NULL:
                    machine.result = object_from(word)
                    return
                pc = return_to_caller(machine, &frame, word, last_caller)
                continue
        elif handler == DO_RETURN_INT64:
            fs_case(handler)
            if likely(tag_int(int_b(frame, pc), &word)):
                if frame.caller == NULL:
                    machine.result = object_from(word)
                    return
                pc = return_to_caller(machine, &frame, word, last_caller)
                continue
        elif handler == DO_EXIT:
            fs_case(handler)
            return
        elif handler == DO_NATIVE:
            fs_case(handler)
            pc = or_unwind(machine, &frame, run_native(machine))
            frame = machine.entry.innermost
            continue
        elif handler == DO_FIRST_VISIT:
            fs_case(handler)
            visit_first(frame, pc)
            continue
        elif handler == DO_NOTHING:
            fs_case(handler)
            pc += 1
            continue

        # Registers
        elif handler == DO_MOVE:
            fs_case(handler)
            if take_operand(frame, pc.b, pc.consumes, &word):
                put_word(word_at(frame, pc.a), word)
                pc += 1
                continue
        elif handler == DO_MOVE_SCALAR:
            fs_case(handler)
            pc = set_int(frame, pc, int_b(frame, pc))
            continue
        elif handler == DO_CLEAR:
            fs_case(handler)
            frame.pc = pc
            clear_registers(word_at(frame, pc.a), pc.b)
            pc += 1
            continue
        elif handler == DO_CLEAR_ONE:
            fs_case(handler)
            frame.pc = pc
            if unlikely(is_compiled_coroutine(word_at(frame, pc.a)[0])):
                show_frame(frame)  # The warning of a forgotten `await` names the innermost frame's line.
            put_word(word_at(frame, pc.a), UNSET)
            pc += 1
            continue
        elif handler == DO_LOAD_CELL:
            fs_case(handler)
            item = place_in_cell(word_at(frame, pc.b)[0])
            if likely(item != NULL and item[0] != NULL):
                put_result(frame, pc, word_of(new_ref(item[0])))
                pc += 1
                continue
        elif handler == DO_FREE_CELL:
            fs_case(handler)
            put_word(word_at(frame, pc.a), word_of(new_ref(free_cell(frame, pc.b))))
            pc += 1
            continue
        elif handler == DO_STORE_CELL:
            fs_case(handler)
            frame.pc, item = pc, place_in_cell(word_at(frame, pc.b)[0])
            if likely(item != NULL and store_word(frame, pc.c, pc.consumes & CONSUMES_C, item)):
                drop_pair(frame, pc)
                pc += 1
                continue
        elif handler == DO_UNPACK:
            fs_case(handler)
            frame.pc = pc
            if likely(unpack_in_place(frame, pc)):
                pc += 1
                continue
        elif handler == DO_CHECK_SET:
            fs_case(handler)
            if likely(word_at(frame, pc.b)[0] != UNSET):
                pc += 1
                continue
        elif handler == DO_CAST:
            fs_case(handler)
            word = word_at(frame, pc.b)[0]
            if is_pointer(word) and word_of(<PyObject*>type_of(pointer_in(word))) == word_at(frame, pc.c)[0]:
                put_result(frame, pc, word_of(new_ref(pointer_in(word))))
                pc += 1
                continue
        elif handler == DO_LOAD_FREE:
            fs_case(handler)
            if not FS_FREE_THREADED and cell_content(free_cell(frame, pc.b)) != NULL:
                put_word(word_at(frame, pc.a), word_of(new_ref(cell_content(free_cell(frame, pc.b)))))
                pc += 1
                continue
        elif handler == DO_CURRENT_FUNCTION:
            fs_case(handler)
            put_word(word_at(frame, pc.a), word_of(new_ref(frame.function)))
            pc += 1
            continue

        # Conversions
        elif handler == DO_BOX_INT:
            fs_case(handler)
            i = int_b(frame, pc)
            if pc.c == KIND_BOOLEAN:
                pc = put_truth(frame, pc, i != 0)
                continue
            if (i >= 0 or pc.c != KIND_UINT64) and put_int(frame, pc, i):
                pc += 1
                continue
        elif handler == DO_BOX_INT64:
            fs_case(handler)
            if likely(tag_int(int_b(frame, pc), &word)):
                put_word(word_at(frame, pc.a), word)
                pc += 1
                continue
        elif handler == DO_UNBOX_INT64:
            fs_case(handler)
            if likely(read_int(word_at(frame, pc.b)[0], &i)):
                drop_pair(frame, pc)
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_BOX_FLOAT:
            fs_case(handler)
            if put_float(frame, pc, float_b(frame, pc)):
                pc += 1
                continue
        elif handler == DO_UNBOX_INT:
            fs_case(handler)
            if pc.c <= KIND_UINT64 and read_int(word_at(frame, pc.b)[0], &i) and integer_fits(<ValueKind>pc.c, i):
                drop_pair(frame, pc)
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_UNBOX_FLOAT:
            fs_case(handler)
            if pc.c == KIND_FLOAT64 and read_float(word_at(frame, pc.b)[0], &x):
                drop_pair(frame, pc)
                pc = set_float(frame, pc, x)
                continue
        elif handler == DO_NARROW_INT:
            fs_case(handler)
            if likely(integer_fits(<ValueKind>pc.c, int_b(frame, pc))):
                pc = set_int(frame, pc, int_b(frame, pc))
                continue
        elif handler == DO_WRAP_INT:
            fs_case(handler)
            pc = set_int(frame, pc, wrap_integer(<ValueKind>pc.c, int_b(frame, pc)).i)
            continue
        elif handler == DO_INT_TO_FLOAT:
            fs_case(handler)
            pc = set_float(frame, pc, <double>int_b(frame, pc))
            continue

        # Typed arrays and arithmetic
        elif handler == DO_LOAD_FIELD or handler == DO_LOAD_ITEM_FIELD:
            fs_case(handler)
            if likely(load_field(frame, pc, pc.handler == DO_LOAD_ITEM_FIELD)):
                pc += 1
                continue
        elif handler == DO_LOAD_ELEMENT:
            fs_case(handler)
            if likely(load_element(frame, pc, <ValueKind>pc.d)):
                pc += 1
                continue
        elif handler == DO_LOAD_WORD:
            fs_case(handler)
            if likely(load_element(frame, pc, KIND_INT64)):
                pc += 1
                continue
        elif handler == DO_LOAD_BYTE:
            fs_case(handler)
            if likely(load_element(frame, pc, KIND_UINT8)):
                pc += 1
                continue
        elif handler == DO_STORE_ELEMENT:
            fs_case(handler)
            if likely(store_element(frame, pc, <ValueKind>pc.a)):
                pc += 1
                continue
        elif handler == DO_STORE_WORD:
            fs_case(handler)
            if likely(store_element(frame, pc, KIND_INT64)):
                pc += 1
                continue
        elif handler == DO_STORE_BYTE:
            fs_case(handler)
            if likely(store_element(frame, pc, KIND_UINT8)):
                pc += 1
                continue
        elif handler == DO_ADD_INT:
            fs_case(handler)
            if likely(not fs_add_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_SUB_INT:
            fs_case(handler)
            if likely(not fs_sub_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_MUL_INT:
            fs_case(handler)
            if likely(not fs_mul_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_FLOORDIV_INT:
            fs_case(handler)
            if likely(int_c(frame, pc) > 0):
                pc = set_int(frame, pc, floor_quotient(int_b(frame, pc), int_c(frame, pc)))
                continue
        elif handler == DO_MOD_INT:
            fs_case(handler)
            if likely(int_c(frame, pc) > 0):
                pc = set_int(frame, pc, floor_remainder(int_b(frame, pc), int_c(frame, pc)))
                continue
        elif handler == DO_LSHIFT_INT:
            fs_case(handler)
            if likely(int_c(frame, pc) >= 0 and not shift_overflows(int_b(frame, pc), int_c(frame, pc), &i)):
                pc = set_int(frame, pc, i)
                continue
        elif handler == DO_RSHIFT_INT:
            fs_case(handler)
            if likely(<uint64_t>int_c(frame, pc) < 64):
                pc = set_int(frame, pc, int_b(frame, pc) >> int_c(frame, pc))
                continue
        elif handler == DO_RSHIFT_UINT:
            fs_case(handler)
            if likely(<uint64_t>int_c(frame, pc) < 64):
                pc = set_int(frame, pc, <uint64_t>int_b(frame, pc) >> int_c(frame, pc))
                continue
        elif handler == DO_AND_INT:
            fs_case(handler)
            pc = set_int(frame, pc, int_b(frame, pc) & int_c(frame, pc))
            continue
        elif handler == DO_OR_INT:
            fs_case(handler)
            pc = set_int(frame, pc, int_b(frame, pc) | int_c(frame, pc))
            continue
        elif handler == DO_XOR_INT:
            fs_case(handler)
            pc = set_int(frame, pc, int_b(frame, pc) ^ int_c(frame, pc))
            continue
        elif handler == DO_WRAPPING_ADD:
            fs_case(handler)
            pc = set_int(frame, pc, <uint64_t>int_b(frame, pc) + <uint64_t>int_c(frame, pc))
            continue
        elif handler == DO_WRAPPING_SUB:
            fs_case(handler)
            pc = set_int(frame, pc, <uint64_t>int_b(frame, pc) - <uint64_t>int_c(frame, pc))
            continue
        elif handler == DO_WRAPPING_MUL:
            fs_case(handler)
            pc = set_int(frame, pc, <uint64_t>int_b(frame, pc) * <uint64_t>int_c(frame, pc))
            continue
        elif handler == DO_ADD_FLOAT:
            fs_case(handler)
            pc = set_float(frame, pc, float_b(frame, pc) + float_c(frame, pc))
            continue
        elif handler == DO_SUB_FLOAT:
            fs_case(handler)
            pc = set_float(frame, pc, float_b(frame, pc) - float_c(frame, pc))
            continue
        elif handler == DO_MUL_FLOAT:
            fs_case(handler)
            pc = set_float(frame, pc, float_b(frame, pc) * float_c(frame, pc))
            continue
        elif handler == DO_TRUEDIV_FLOAT:
            fs_case(handler)
            if likely(float_c(frame, pc) != 0):
                pc = set_float(frame, pc, float_b(frame, pc) / float_c(frame, pc))
                continue

        # The primitive rules. Each case names itself, so that the C compiler keeps only its own arithmetic.
        elif handler == DO_ADD_INTS:
            fs_case(handler)
            if run_arithmetic(DO_ADD_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_SUB_INTS:
            fs_case(handler)
            if run_arithmetic(DO_SUB_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_MUL_INTS:
            fs_case(handler)
            if run_arithmetic(DO_MUL_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_TRUEDIV_INTS:
            fs_case(handler)
            if run_arithmetic(DO_TRUEDIV_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_FLOORDIV_INTS:
            fs_case(handler)
            if run_arithmetic(DO_FLOORDIV_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_MOD_INTS:
            fs_case(handler)
            if run_arithmetic(DO_MOD_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_LSHIFT_INTS:
            fs_case(handler)
            if run_arithmetic(DO_LSHIFT_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_RSHIFT_INTS:
            fs_case(handler)
            if run_arithmetic(DO_RSHIFT_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_AND_INTS:
            fs_case(handler)
            if run_arithmetic(DO_AND_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_OR_INTS:
            fs_case(handler)
            if run_arithmetic(DO_OR_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_XOR_INTS:
            fs_case(handler)
            if run_arithmetic(DO_XOR_INTS, frame, pc):
                pc += 1
                continue
        elif handler == DO_ADD_FLOATS:
            fs_case(handler)
            if run_arithmetic(DO_ADD_FLOATS, frame, pc):
                pc += 1
                continue
        elif handler == DO_SUB_FLOATS:
            fs_case(handler)
            if run_arithmetic(DO_SUB_FLOATS, frame, pc):
                pc += 1
                continue
        elif handler == DO_MUL_FLOATS:
            fs_case(handler)
            if run_arithmetic(DO_MUL_FLOATS, frame, pc):
                pc += 1
                continue
        elif handler == DO_TRUEDIV_FLOATS:
            fs_case(handler)
            if run_arithmetic(DO_TRUEDIV_FLOATS, frame, pc):
                pc += 1
                continue
        elif handler == DO_COMPARE_INTS:
            fs_case(handler)
            if read_ints(frame, pc, &i, &j):
                pc = put_truth(frame, pc, int_outcome(i, j) & pc.outcomes != 0)
                continue
        elif handler == DO_COMPARE_STRS:
            fs_case(handler)
            i = compare_strs(frame, pc)
            if i >= 0:
                pc = put_truth(frame, pc, i)
                continue
        elif handler == DO_COMPARE_FLOATS:
            fs_case(handler)
            if read_floats(frame, pc, &x, &y):
                pc = put_truth(frame, pc, float_outcome(x, y) & pc.outcomes != 0)
                continue
        elif handler == DO_NEGATE:
            fs_case(handler)
            if negate_number(frame, pc):
                pc += 1
                continue
        elif handler == DO_GET_ITEM:
            fs_case(handler)
            item = find_item(frame, pc)
            if item != NULL:
                put_result(frame, pc, word_of(new_ref(item[0])))
                pc += 1
                continue
        elif handler == DO_SET_ITEM:
            fs_case(handler)
            item = find_item(frame, pc) if pc.pair == PAIR_LIST_INT else NULL
            if item != NULL and store_operand(frame, pc, item):
                pc += 1
                continue
        elif handler == DO_GET_KEY:
            fs_case(handler)
            if is_dict_and_str(word_at(frame, pc.b)[0], word_at(frame, pc.c)[0]):
                frame.pc = pc
                pc = or_unwind(machine, &frame, look_up_key(frame, pc))
                continue
        elif handler == DO_APPEND_STR:
            fs_case(handler)
            if are_strs(frame, pc):
                frame.pc = pc
                pc = or_unwind(machine, &frame, add_strs(frame, pc))
                continue

        # Members and globals
        elif handler == DO_GET_SLOT:
            fs_case(handler)
            member = remembered_member(frame, pc, True)
            if likely(member != NULL):
                put_result(frame, pc, word_of(new_ref(member)))
                pc += 1
                continue
        elif handler == DO_GET_INSTANCE_VALUE:
            fs_case(handler)
            member = remembered_member(frame, pc, False)
            if likely(member != NULL):
                put_result(frame, pc, word_of(new_ref(member)))
                pc += 1
                continue
        elif handler == DO_GET_MEMBER:
            fs_case(handler)
            memo = memo_for(pc, word_at(frame, pc.b)[0])
            member = find_value(frame, pc, memo)
            if likely(member != NULL):
                put_result(frame, pc, word_of(new_ref(member)))
                pc += 1
                continue
            other = enter_getter(machine, frame, pc, memo)
            if other != NULL:
                last_caller, frame, pc = frame, other, first_instruction(other)
                continue
        elif handler == DO_SET_SLOT:
            fs_case(handler)
            memo = matching_memo(pc, word_at(frame, pc.b)[0])
            if likely(memo != NULL and store_slot(frame, pc, memo)):
                pc += 1
                continue
        elif handler == DO_SET_INSTANCE_VALUE:
            fs_case(handler)
            memo = matching_memo(pc, word_at(frame, pc.b)[0])
            if likely(memo != NULL and store_instance_value(frame, pc, memo)):
                pc += 1
                continue
        elif handler == DO_SET_MEMBER:
            fs_case(handler)
            if likely(store_member(frame, pc)):
                pc += 1
                continue
        elif handler == DO_LOAD_METHOD or handler == DO_LOAD_MEMBER:
            fs_case(handler)
            member = known_method(frame, pc)
            if likely(member != NULL):
                other = enter_method(machine, frame, pc, member)
                if other != NULL:
                    last_caller, frame, pc = frame, other, first_instruction(other)
                    continue
                if is_call_of_host_method(machine, pc, member):
                    following = (<HostMethodCaller>call_host_method)(frame, pc + 1, member, object_in(frame, pc.c))
                    pc = or_unwind(machine, &frame, following)
                    continue
                put_method(frame, pc, member)
                pc += 1
                continue
            if pc.handler == DO_LOAD_MEMBER and load_known_member(frame, pc):
                pc += 1
                continue
        elif handler == DO_GET_CLASS_CONSTANT:
            fs_case(handler)
            member = known_class_constant(frame, pc)
            if likely(member != NULL):
                put_result(frame, pc, word_of(new_ref(member)))
                pc += 1
                continue
        elif handler == DO_LOAD_GLOBAL:
            fs_case(handler)
            item = place_of_global(frame, pc)
            if likely(item != NULL):
                put_word(word_at(frame, pc.a), word_of(new_ref(item[0])))
                pc += 1
                continue
        elif handler == DO_LOAD_BUILTIN:
            fs_case(handler)
            item = place_of_builtin(frame, pc)
            if likely(item != NULL):
                put_word(word_at(frame, pc.a), word_of(new_ref(item[0])))
                pc += 1
                continue
        elif handler == DO_STORE_GLOBAL:
            fs_case(handler)
            if likely(store_known_global(frame, pc)):
                pc += 1
                continue

        # Helpers
        elif handler == DO_SUBSCRIPT:
            fs_case(handler)
            other = enter_subscript(machine, frame, pc)
            if likely(other != NULL):
                last_caller, frame, pc = frame, other, first_instruction(other)
                continue
        elif handler == DO_OPERATE:
            fs_case(handler)
            if likely(may_operate_directly(frame, pc)):
                pc = or_unwind(machine, &frame, (<Performer>operate_directly)(machine, frame, pc))
                continue
        elif handler == DO_USE_SLICE:
            fs_case(handler)
            following = use_slice(frame, pc)
            if following == NULL:
                frame.pc = pc
                following = or_unwind(machine, &frame, (<FrameHelper>do_make_slice)(machine, frame, pc))
            pc = following
            continue
        elif handler == DO_QUIET_HELPER:
            fs_case(handler)
            frame.pc = pc
            pc = or_unwind(machine, &frame, (<FrameHelper>OPERATION_ROWS[pc.row].helper)(machine, frame, pc))
            continue
        elif handler == DO_HELPER:
            fs_case(handler)
        else:
            fs_unreachable()

        frame.pc = pc
        pc = (<Performer>perform)(machine, frame, pc)
        if unlikely(pc == NULL):
            pc = unwind(machine)
        frame = machine.entry.innermost


interpret(NULL, NULL)
