# The tables that describe the exits and the entries of machine code, and what follows them.

# The steps of an exit. One that fetches sets the present word, which the others change or store.
cdef enum StepAction:
    STEP_ENTER       # makes the frame of an inlined call, for the Body in the operand
    STEP_AT          # says which instruction a frame is at
    STEP_TAKE        # fetches a word that the machine code owned, or a scalar
    STEP_SHARE       # fetches a word that it had borrowed
    STEP_COPY        # fetches what is at this offset in the outermost frame
    STEP_INT         # replaces the word with this number, unless it is a box or UNSET
    STEP_FLOAT
    STEP_PUT         # stores the word at this offset
    STEP_PUT_COPY    # the same, when it will be stored again
    STEP_RAISE       # has the pending error raised
    STEP_SPILLED = 16  # added to an action whose operand is an index in the spill area

cdef struct ExitStep:
    int64_t action, depth, operand

cdef struct ExitRow:
    int64_t failures, is_failure, step_count

# What an entry asks of a register.
cdef enum EntryDemand:
    WANT_NOTHING = 1     # nothing: it is unused, though a number may have been left in it
    WANT_EMPTY = 2
    WANT_WORD = 3      # any value, of the class if one is given
    WANT_OBJECT = 4    # the same, in a box
    WANT_NUMBER = 8    # added to have its number put in the spill area
    WANT_IF_SET = 16  # added if it may be empty

cdef struct EntryCheck:
    int64_t demand, offset, cls, place

cdef struct EntryRow:
    int64_t failures, check_count


cdef Word leave(Machine* machine, Frame* frame, ExitRow* row, Scalar* spill) noexcept:
    cdef Frame* frames[MOST_INLINED_DEPTH + 1]
    cdef ExitStep* step = <ExitStep*>(row + 1)
    cdef ExitStep* end = step + row.step_count
    cdef Scalar operand
    cdef Word word = UNSET
    cdef int action
    frames[0] = frame
    while step != end:
        action, operand.i = step.action & ~STEP_SPILLED, step.operand
        if step.action & STEP_SPILLED:
            operand = spill[operand.i]
        if action == STEP_ENTER:
            frames[step.depth] = sure_frame(<Body*>operand.pointer)
            push_frame(machine, frames[step.depth - 1], frames[step.depth])
        elif action == STEP_AT:
            machine.resume = frames[step.depth].pc = <Instruction*>operand.pointer
        elif action == STEP_TAKE or action == STEP_SHARE:
            word = operand.u
            if action == STEP_SHARE and is_pointer(word):
                incref(pointer_in(word))
        elif action == STEP_RAISE:
            machine.resume = NULL
        elif action == STEP_COPY:
            word = word_at(frame, operand.i)[0] = word_of(box_word(word_at(frame, operand.i)[0]))
            incref(pointer_in(word))
        elif action == STEP_INT or action == STEP_FLOAT:
            if not is_pointer(word) and word != UNSET:
                word = word_for_int(operand.i) if action == STEP_INT else word_for_float(operand.f)
        else:
            if action == STEP_PUT_COPY:
                word = word_of(new_ref(box_word(word)))
            word_at(frames[step.depth], operand.i)[0] = word
        step += 1
    if row.is_failure:
        row.failures += 1
        note_operands(machine.entry.innermost, machine.resume, False)
        note_failure(machine, frame.body)
    return UNSET


cdef bint fits_entry(Frame* frame, EntryRow* row, Scalar* spill) noexcept:
    cdef int i
    for i in range(row.check_count):
        if not meets_demand(frame, <EntryCheck*>(row + 1) + i, spill):
            row.failures += 1
            return False
    return True


cdef inline bint meets_demand(Frame* frame, EntryCheck* check, Scalar* spill) noexcept:
    cdef Word* register = word_at(frame, check.offset)
    cdef int demand = check.demand & (WANT_NUMBER - 1)
    cdef PyTypeObject* cls = <PyTypeObject*>check.cls
    if demand == WANT_NOTHING and not is_pointer(register[0]):
        register[0] = UNSET
    if demand <= WANT_EMPTY or register[0] == UNSET:
        return register[0] == UNSET and (demand <= WANT_EMPTY or check.demand & WANT_IF_SET)
    if cls != NULL and cls != class_of_word(register[0]):
        return False
    if demand == WANT_OBJECT:
        register[0] = word_of(box_word(register[0]))
    if not check.demand & WANT_NUMBER or read_float(register[0], &spill[check.place].f):
        return True
    if read_int(register[0], &spill[check.place].i):
        return True
    spill[check.place].i = read_long_int(pointer_in(register[0]))
    return spill[check.place].i != INT64_MIN


cdef inline PyTypeObject* class_of_word(Word word) noexcept:
    if is_pointer(word):
        return type_of(pointer_in(word))
    return <PyTypeObject*>int if word & TAG_BITS == TAG_INT else <PyTypeObject*>float
