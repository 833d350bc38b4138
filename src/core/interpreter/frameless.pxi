# Small functions, called from Python, without the cost of a frame.
#
# A predicate that only reads, compares and does arithmetic runs no other code. So it can borrow every value, needs no
# place on the guest stack, and can be given up at any instruction and begun again in the ordinary way.

cdef enum:
    # After so many runs comes an ordinary call, which answers signals and other threads.
    FRAMELESS_RUNS_IN_A_ROW = 255
    # A function that is given up this often, with no full row of runs in between, is not tried again.
    MOST_FRAMELESS_MISSES = 8
    LONGEST_TINY_FUNCTION = 6
    # The count of misses when there has been none since a full row.
    FULL_ROW = -1


cdef inline void allow_frameless_runs(Body* body) noexcept:
    if not FS_FREE_THREADED and unlikely(body.frameless_misses < MOST_FRAMELESS_MISSES):
        body.frameless_runs = FRAMELESS_RUNS_IN_A_ROW


cdef bint is_best_frameless(Code code) noexcept:
    """Machine code would not repay its frame on a function that goes without one, and is tiny or works on text."""
    cdef int i
    cdef Instruction* pc
    if code.body.frameless_misses != FULL_ROW or code.length <= LONGEST_TINY_FUNCTION:
        return code.body.frameless_misses == FULL_ROW
    for i in range(code.length):
        pc = code.body.start + i
        if pc.handler in (DO_GET_KEY, DO_COMPARE_STRS) or OPERATION_ROWS[pc.row].helper == <void*>PySequence_Contains:
            return True
    return False


cdef inline bint run_frameless(PyObject* function, Arguments args, Py_ssize_t count, PyObject** result) noexcept:
    """False, with no effect, leaves the call to the interpreter."""
    # Nothing else runs meanwhile, so a spare frame serves for the registers without leaving the list.
    cdef Body* body = (<Function>function).body
    cdef Frame* frame = body.spare
    cdef Py_ssize_t i
    if body.frameless_runs == 0 or unlikely(body.plain_arity != count or frame == NULL or limited_threads):
        return False
    for i in range(count):
        object_registers(frame)[i] = word_of(args[i])
    frame.function = function
    cdef Word word = evaluate_borrowing(frame, body.start)
    for i in range(body.object_count):
        object_registers(frame)[i] = UNSET
    if unlikely(word == UNSET):
        body.frameless_runs, body.frameless_misses = 0, body.frameless_misses + 1
        return False
    body.frameless_runs -= 1
    if unlikely(body.frameless_runs == 0):
        body.frameless_misses = FULL_ROW
    result[0] = new_ref(pointer_in(word)) if is_pointer(word) else object_from(word)
    return True


cdef inline Word evaluate_borrowing(Frame* frame, Instruction* pc) noexcept:
    """The result, or UNSET at the first instruction that is not a primitive whose rule holds."""
    cdef int handler, truth
    cdef int64_t i, j
    cdef double x, y
    cdef Word word
    cdef PyObject** item
    while True:
        # Each case leaves an object in `word` or a truth in `truth`, or neither to give up.
        handler, truth, word = pc.handler, -1, UNSET
        if handler == DO_COMPARE_INTS:
            if read_ints(frame, pc, &i, &j):
                truth = int_outcome(i, j) & pc.outcomes != 0
        elif handler == DO_COMPARE_FLOATS:
            if read_floats(frame, pc, &x, &y):
                truth = float_outcome(x, y) & pc.outcomes != 0
        elif handler == DO_COMPARE_STRS:
            truth = compare_strs(frame, pc)
        elif handler == DO_GET_INSTANCE_VALUE:
            word = borrowed(remembered_member(frame, pc, False))
        elif handler == DO_GET_SLOT:
            word = borrowed(remembered_member(frame, pc, True))
        elif handler == DO_GET_MEMBER:
            word = borrowed(find_value(frame, pc, memo_for(pc, word_at(frame, pc.b)[0])))
        elif handler == DO_LOAD_GLOBAL:
            item = place_of_global(frame, pc)
            word = UNSET if item == NULL else borrowed(item[0])
        elif handler == DO_GET_ITEM:
            item = find_item(frame, pc)
            word = UNSET if item == NULL else borrowed(item[0])
        elif handler == DO_GET_KEY:
            word = quiet_item(frame, pc)
            if word != UNSET and pc[1].handler == DO_JUMP:  # over the handler for a missing key
                word_at(frame, pc.a)[0] = word
                pc = jump_target(pc + 1)
                continue
        elif handler == DO_MOVE:
            word = word_at(frame, pc.b)[0]
        elif handler == DO_LOAD_METHOD:
            word = borrowed(known_method(frame, pc))
            word_at(frame, pc.b)[0] = word_at(frame, pc.c)[0]
        elif handler == DO_CALL_LEN or handler == DO_CALL_ANY:
            word = quiet_call(frame, pc)
        elif handler == DO_BOX_INT:
            truth = int_b(frame, pc) != 0 if pc.c == KIND_BOOLEAN else -1
        elif handler == DO_RETURN:
            return word_at(frame, pc.b)[0]
        elif handler == DO_JUMP:
            pc = jump_target(pc)
            continue
        elif handler == DO_JUMP_IF or handler == DO_JUMP_UNLESS:
            truth = quiet_truth(word_at(frame, pc.b)[0])
            if truth >= 0:
                pc = jump_target(pc) if truth == (handler == DO_JUMP_IF) else pc + 1
                continue
        elif handler == DO_JUMP_IF_SAME or handler == DO_JUMP_UNLESS_SAME:
            if is_pointer(word_at(frame, pc.b)[0] | word_at(frame, pc.c)[0]):
                truth = int_b(frame, pc) == int_c(frame, pc)
                pc = jump_target(pc) if truth == (handler == DO_JUMP_IF_SAME) else pc + 1
                continue
        elif handler == DO_JUMP_EQ or handler == DO_JUMP_NE:
            pc = jump_target(pc) if (int_b(frame, pc) == int_c(frame, pc)) == (handler == DO_JUMP_EQ) else pc + 1
            continue
        elif handler == DO_MOVE_SCALAR:
            pc = set_int(frame, pc, int_b(frame, pc))
            continue
        elif handler == DO_CLEAR or handler == DO_CLEAR_ONE:
            for i in range(pc.b):
                word_at(frame, pc.a)[i] = UNSET
            pc += 1
            continue
        elif handler == DO_HELPER or handler == DO_QUIET_HELPER:
            truth = quiet_test(frame, pc)
            if truth >= 0:
                pc = set_int(frame, pc, truth)
                continue
        elif not compute_word(handler, frame, pc, &word):
            return UNSET
        if truth >= 0:
            if pc.follower == DO_JUMP_IF or pc.follower == DO_JUMP_UNLESS:
                pc = jump_target(pc + 1) if truth == (pc.follower == DO_JUMP_IF) else pc + 2
                continue
            word = word_of(TRUE_OBJECT if truth else FALSE_OBJECT)
        if word == UNSET or pc.follower == DO_RETURN:
            return word
        word_at(frame, pc.a)[0] = word
        pc += 1
