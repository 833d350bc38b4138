# Running an instruction by its helper from the operation table, which has its whole meaning.

cdef enum:
    GENERAL_LEASE = 64


cdef Instruction* perform "fs_perform"(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    """Lets an instruction learn from its operands, and gives the one to run next, which may be the same again."""
    cdef Row* row = &OPERATION_ROWS[pc.row]
    if has_answered_before(frame, pc, row):
        show_frame(frame)
        return fall_back(machine, frame, pc, row)
    if row.is_operator and is_mixed(frame, pc):
        pc.handler, pc.searches = DO_OPERATE, GENERAL_LEASE
        return pc
    if row.is_operator and learn_primitive(frame, pc, row):
        return pc
    if row.shape != TAKES_FRAME or row.handler == DO_UNPACK:
        note_operands(frame, pc, True)
    if row.is_operator and place_of(frame).seen == 1 << PAIR_OTHER:
        if not (answers_for_itself(frame, pc.b) or answers_for_itself(frame, pc.c)):
            pc.handler = DO_OPERATE
            if row.helper == <void*>PyObject_GetItem and is_pointer(word_at(frame, pc.b)[0]):
                learn_subscript(frame, pc)
    elif row.learner != NULL:
        row.learner(frame, pc)
    return perform_fully(machine, frame, pc)


cdef Instruction* perform_fully(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    """Runs the instruction at `frame.pc` by its helper, and gives the next."""
    cdef Row* row = &OPERATION_ROWS[pc.row]
    cdef PyObject* first
    cdef Scalar result, second
    cdef int status
    if has_fallback(frame) and unlikely(must_fall_back(frame, pc, row)):
        show_frame(frame)
        return fall_back(machine, frame, pc, row)
    if not row.is_quiet:
        show_unless_on_atoms(frame, pc, row)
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


cdef inline void show_unless_on_atoms(Frame* frame, Instruction* pc, Row* row) noexcept:
    """An operator or a member of plain numbers and strings runs no code that could look for a Python frame."""
    if frame.shown != NULL or row.shape != GIVES_OBJECT or not (
        holds_atom(frame, pc.b) and (row.inputs == 1 or holds_atom(frame, pc.c))
    ):
        show_frame(frame)


cdef inline bint holds_atom(Frame* frame, int32_t offset) noexcept:
    return not is_pointer(word_at(frame, offset)[0]) or is_atom(object_in(frame, offset))


cdef inline bint is_mixed(Frame* frame, Instruction* pc) noexcept:
    """Whether a primitive has missed where three kinds of operand come, so that the general rule is cheaper for now."""
    cdef uint32_t seen = place_of(frame).seen
    seen &= seen - 1
    if FS_FREE_THREADED or not seen & (seen - 1) or pc.handler in (DO_OPERATE, DO_SUBSCRIPT) or distrusts(frame, pc):
        return False
    # Only a primitive appends to a string in place.
    return pc.a != pc.b and is_pointer(word_at(frame, pc.b)[0]) and not (
        answers_for_itself(frame, pc.b) or answers_for_itself(frame, pc.c)
    )


cdef inline bint may_operate_directly(Frame* frame, Instruction* pc) noexcept:
    """For an operator that has needed no primitive. Now and then it goes the long way, in case it does by now."""
    cdef Word left = word_at(frame, pc.b)[0], right = word_at(frame, pc.c)[0]
    if not FS_FREE_THREADED:
        pc.searches -= 1
    if unlikely(not FS_FREE_THREADED and pc.searches == 0 or distrusts(frame, pc) or not is_pointer(left)):
        return False
    return is_known_plain(type_of(pointer_in(left))) and (
        not is_pointer(right) or is_known_plain(type_of(pointer_in(right)))
    )


cdef Instruction* operate_directly "fs_operate_directly"(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef void* helper = OPERATION_ROWS[pc.row].helper
    frame.pc = pc
    show_unless_on_atoms(frame, pc, &OPERATION_ROWS[pc.row])
    cdef PyObject* right = object_at(frame, pc.c)
    if pc.a:
        return finish(frame, pc, (<BinaryHelper>helper)(object_in(frame, pc.b), right))
    if (<TernaryStatus>helper)(object_in(frame, pc.b), right, object_at(frame, pc.d)) < 0:
        return NULL
    drop_operands(frame, pc)
    return pc + 1


ctypedef Instruction* (*Performer)(Machine*, Frame*, Instruction*) noexcept
