# The memos of a `site`: its simplest rules, copied into the instruction so that they run in place.
#
# A rule is right wherever its test holds, so a memo may outlive its rule. It holds its target weakly. When a binder's
# rules are cleared, the code that has copied any is told to forget them, so a hit need not check for that.

cdef enum SiteForm:
    # What a memo tests besides the class of the first argument. The high half of its key comes from this.
    FORM_NONE
    FORM_SHAPE
    FORM_SECOND_CLASS
    FORM_IDENTITY
    FORM_CODE

cdef object NEG, IS, IS_NOT
from _operator import is_ as IS, is_not as IS_NOT, neg as NEG

cdef tuple FORM_NAMES = (None, "shape", "second_class", "identity", "code")

# What lies before the list of a site's operands.
cdef packed struct SiteNotes:
    Memo* likeliest


cdef inline SiteNotes* notes_of(Instruction* pc) noexcept:
    return <SiteNotes*>pc.listed - 1


cdef inline uint32_t tag_of_word(Word word) noexcept:
    if likely(is_pointer(word)):
        return fs_raw_tag(type_of(pointer_in(word)))
    if word == UNSET:
        return 0
    return fs_raw_tag(<PyTypeObject*>int if word & TAG_BITS == TAG_INT else <PyTypeObject*>float)


cdef inline uint64_t key_for_form(int form, uint32_t tag, Word first, Word second) noexcept:
    """For a first argument that has this tag, and so is of a class that can have the form."""
    cdef uint32_t high = 0
    if form == FORM_SHAPE:
        high = (<Shaped>pointer_in(first)).shape_id
    elif form == FORM_SECOND_CLASS:
        high = tag_of_word(second)
    elif form != FORM_NONE:
        high = <uint32_t>(word_of(subject_of_form(form, first)) >> 4) | <uint32_t>1 << 31
    return tag | <uint64_t>high << 32


cdef inline PyObject* subject_of_form(int form, Word first) noexcept:
    return pointer_in(first) if form == FORM_IDENTITY else code_of(pointer_in(first))


cdef inline bint site_memo_holds(Memo* memo, Word first, Word second) noexcept:
    """For a memo with the first argument's tag."""
    if memo.form >= FORM_IDENTITY:
        return fs_refers_to(memo.owner, subject_of_form(memo.form, first))
    return key_for_form(memo.form, <uint32_t>memo.key, first, second) == memo.key


cdef inline Memo* find_site_memo(Frame* frame, Instruction* pc) noexcept:
    """An empty memo if there is none."""
    cdef Word first = word_at(frame, pc.b)[0], second = word_at(frame, pc.c)[0]
    cdef uint32_t tag = tag_of_word(first)
    cdef Memo* memo = notes_of(pc).likeliest
    if likely(<uint32_t>memo.key == tag and site_memo_holds(memo, first, second)):
        return memo
    cdef MemoTable* table = frame.body.places[pc - frame.body.start].memos
    if <uint32_t>memo.key != tag:
        memo = find_memo(table, tag)
        if memo.kind != MEMO_BY_FORM:
            return memo
    memo = find_memo(table, key_for_form(memo.form, tag, first, second))
    return memo if memo.kind != MEMO_BY_FORM and site_memo_holds(memo, first, second) else &NO_MEMOS.entries[0]


cdef inline Memo* find_shape_memo(Frame* frame, Instruction* pc) noexcept:
    """For an instruction whose memos are all for shapes of one class. NULL if none holds."""
    cdef Memo* memo = notes_of(pc).likeliest
    cdef PyObject* owner = object_in(frame, pc.b)
    if unlikely(not is_pointer(word_of(owner)) or fs_raw_tag(type_of(owner)) != <uint32_t>memo.key):
        return NULL
    if likely((<Shaped>owner).shape_id == memo.key >> 32):
        return memo
    cdef uint64_t key = <uint32_t>memo.key | <uint64_t>(<Shaped>owner).shape_id << 32
    memo = find_memo(frame.body.places[pc - frame.body.start].memos, key)
    if memo.key == 0:
        return NULL
    notes_of(pc).likeliest = memo
    return memo


cdef inline bint get_known_field(Frame* frame, Instruction* pc) noexcept:
    cdef Memo* memo = find_shape_memo(frame, pc)
    if unlikely(memo == NULL):
        return False
    put_result(frame, pc, word_of(new_ref((<Shaped>object_in(frame, pc.b)).values[memo.offset])))
    return True


cdef inline Frame* enter_known_method(Machine* machine, Frame* frame, Instruction* pc) noexcept:
    cdef Memo* memo = find_shape_memo(frame, pc)
    if unlikely(memo == NULL or not has_target(memo)):
        return NULL
    return enter_plainly(machine, frame, pc, word_of(memo.value), False, FIRST_SITE_ARGUMENT)


cdef inline Instruction* run_site_memo(Frame* frame, Instruction* pc, Memo* memo) noexcept:
    """NULL, with no effect, unless the memo runs in place."""
    cdef Word word = UNSET
    if memo.kind == MEMO_GET_FIELD:
        word = word_of(new_ref((<Shaped>object_in(frame, pc.b)).values[memo.offset]))
    elif memo.kind == MEMO_SET_FIELD or memo.kind == MEMO_ADD_FIELD:
        return store_field(frame, pc, memo)
    elif memo.kind == MEMO_TRUTH:
        return put_truth(frame, pc, memo.offset)
    elif memo.kind == MEMO_SAME and is_pointer(word_at(frame, pc.b)[0] | word_at(frame, pc.c)[0]):
        return put_truth(frame, pc, (object_in(frame, pc.b) == object_in(frame, pc.c)) == memo.offset)
    elif memo.kind == MEMO_NEGATE:
        return pc + 1 if negate_number(frame, pc) else NULL
    elif memo.kind == MEMO_CONSTRUCT and not memo.offset and has_target(memo):
        word = word_of(new_instance_for(frame, pc, memo))
        if word == 0:
            return NULL
    elif memo.kind != MEMO_FIRST_ARGUMENT or not take_operand(frame, pc.b, pc.consumes & CONSUMES_B, &word):
        return NULL
    put_result(frame, pc, word)
    return pc + 1


cdef inline Instruction* store_field(Frame* frame, Instruction* pc, Memo* memo) noexcept:
    cdef PyObject* owner = object_in(frame, pc.b)
    cdef PyObject** place = (<Shaped>owner).values + memo.offset
    cdef PyObject* old = NULL
    if memo.kind == MEMO_SET_FIELD:
        old = place[0]
    elif <uint32_t>memo.offset >= (<Shaped>owner).capacity or not has_target(memo):
        return NULL
    cdef PyObject* box = take_boxed(frame, pc.c, pc.consumes & CONSUMES_C, old)
    if unlikely(box == NULL):
        return NULL
    place[0], frame.pc = box, pc
    if old == NULL:
        take_shape(<Shaped>owner, <Shape>memo.value)  # which keeps the former alive
    cdef bint is_discarded = pc.follower == DO_CLEAR
    cdef Word result = UNSET if is_discarded else word_of(new_ref(box))
    xdecref(old)
    put_result(frame, pc, result)
    return pc + 1 + is_discarded


cdef inline bint has_target(Memo* memo) noexcept:
    return fs_refers_to(memo.target, memo.value) and reference_count(memo.value) > 0


cdef inline bint is_call(Memo* memo) noexcept:
    return memo.kind == MEMO_CALL or memo.kind == MEMO_CALL_FIRST or memo.kind == MEMO_CONSTRUCT and memo.offset


cdef inline Frame* enter_site_memo(Machine* machine, Frame* frame, Instruction* pc, Memo* memo) noexcept:
    if memo.kind == MEMO_CALL_FIRST:
        if is_pointer(word_at(frame, pc.b)[0]) and is_bound_method(object_in(frame, pc.b)):
            return enter_any(machine, frame, pc, FIRST_SITE_ARGUMENT + 1)
        return enter_operand(machine, frame, pc, FIRST_SITE_ARGUMENT + 1)
    if memo.kind == MEMO_CONSTRUCT and memo.offset:
        return enter_construction(machine, frame, pc, memo)
    if memo.kind != MEMO_CALL or unlikely(not has_target(memo)):
        return NULL
    cdef int first = FIRST_SITE_ARGUMENT + memo.offset
    return enter_with_receiver(machine, frame, pc, memo.value, NULL, pc.listed + first, pc.d - first)


cdef inline PyObject* part_of_construction(Memo* memo, int index) noexcept:
    return tuple_item(<PyObject*>(<Primitive>memo.value).subject, index)


cdef inline PyObject* new_instance_for(Frame* frame, Instruction* pc, Memo* memo) noexcept:
    """NULL, with no error, if memory runs out. A collection may start, and the memo is not to be used afterwards."""
    cdef PyObject* maker = new_ref(memo.value)
    frame.pc = pc
    cdef PyObject* instance = new_shaped(<PyTypeObject*>part_of_construction(memo, 0), part_of_construction(memo, 1))
    if unlikely(instance == NULL):
        clear_error()
    decref(maker)
    return instance


cdef inline Frame* enter_construction(Machine* machine, Frame* frame, Instruction* pc, Memo* memo) noexcept:
    cdef int first = FIRST_SITE_ARGUMENT + 1
    if unlikely(not has_target(memo) or not accepts(machine, part_of_construction(memo, 2), pc.d - first + 1)):
        return NULL
    cdef Frame* callee = NULL
    cdef PyObject* function = new_ref(part_of_construction(memo, 2))
    cdef PyObject* instance = new_instance_for(frame, pc, memo)
    if likely(instance != NULL):
        callee = enter_with_receiver(machine, frame, pc, function, instance, pc.listed + first, pc.d - first)
        decref(instance)
    decref(function)
    return callee


cdef bint copy_test(RuleData* rule, Arguments args, Memo* memo, PyObject** owner) noexcept:
    """Whether a memo can make the rule's whole test."""
    cdef Check* check = rule.checks
    cdef Py_ssize_t count = rule.end - check
    if not 1 <= count <= 2 or check.kind != CHECK_TYPE or check.position != 0 or fs_tag(type_of(args[0])) == 0:
        return False
    owner[0] = <PyObject*>type_of(args[0])
    check += 1
    if count == 1:
        pass
    elif check.kind == CHECK_TYPE and check.position == 1 and rule.nargs == 2 and fs_tag(type_of(args[1])):
        memo.form = FORM_SECOND_CLASS
    elif check.kind == CHECK_SHAPE and check.position == 0 and is_shaped(args[0]):
        memo.form, owner[0] = FORM_SHAPE, <PyObject*>(<Shaped>args[0]).shape
    elif check.kind in (CHECK_IDENTITY, CHECK_CODE) and check.position == 0 and (<Identity>check.subject).weak:
        memo.form = FORM_IDENTITY if check.kind == CHECK_IDENTITY else FORM_CODE
        owner[0] = (<Identity>check.subject).address
    else:
        return False
    memo.key = key_for_form(memo.form, fs_tag(type_of(args[0])), word_of(args[0]), word_of(args[rule.nargs > 1]))
    return True


cdef void copy_target(PyObject* target, Py_ssize_t count, Memo* memo) noexcept:
    if target == <PyObject*>NEG and count == 1 and <uint32_t>memo.key in (tag_of_word(TAG_INT), tag_of_word(TAG_FLOAT)):
        memo.kind = MEMO_NEGATE
    if (target == <PyObject*>IS or target == <PyObject*>IS_NOT) and count == 2:
        memo.kind, memo.offset = MEMO_SAME, target == <PyObject*>IS
    if is_compiled(target):
        memo.kind, memo.value, memo.offset = MEMO_CALL, target, 0
    if not is_primitive(target):
        return
    cdef PrimitiveKind kind = (<Primitive>target).kind
    cdef PyObject* subject = <PyObject*>(<Primitive>target).subject
    if kind <= PRIMITIVE_ADD_FIELD:
        if memo.form != FORM_SHAPE or (<Primitive>target).shape_id != memo.key >> 32:
            return
        if count == (1 if kind == PRIMITIVE_GET_FIELD else 2):
            memo.kind, memo.offset = <int>MEMO_GET_FIELD + <int>kind, (<Primitive>target).index
            memo.value = subject if kind == PRIMITIVE_ADD_FIELD else NULL
    elif kind == PRIMITIVE_CALL_FIRST:
        memo.kind = MEMO_CALL_FIRST
    elif kind == PRIMITIVE_CONSTRUCT:
        if is_compiled(tuple_item(subject, 2)) or count == 1 and tuple_item(subject, 2) == NONE_OBJECT:
            memo.kind, memo.value, memo.offset = MEMO_CONSTRUCT, target, is_compiled(tuple_item(subject, 2))
    elif kind == PRIMITIVE_CALL_WITH_REST and is_compiled(subject):
        memo.kind, memo.value, memo.offset = MEMO_CALL, subject, 1
    elif kind == PRIMITIVE_CONSTANT and count <= 2 and (subject == TRUE_OBJECT or subject == FALSE_OBJECT):
        memo.kind, memo.offset = MEMO_TRUTH, subject == TRUE_OBJECT
    elif kind == PRIMITIVE_ARGUMENT and count <= 2 and (<Primitive>target).index == 0:
        memo.kind = MEMO_FIRST_ARGUMENT


cdef int remember_rule(Frame* frame, Instruction* pc, RuleData* rule, Arguments args, PyObject* target) except -1:
    """The rule holds for these arguments, and the instruction has no handler but its helper."""
    cdef Memo memo = Memo(0, MEMO_GENERAL, 0, FORM_NONE, 0, 0, NULL, NULL, NULL)
    cdef PyObject* owner
    if not copy_test(rule, args, &memo, &owner):
        return 0
    copy_target(target, rule.nargs, &memo)
    if memo.kind == MEMO_GENERAL:
        return 0
    _held = <object>owner, type(<object>args[0])
    cdef Place* place = place_of(frame)
    cdef Memo guide = Memo(<uint32_t>memo.key, MEMO_BY_FORM, 0, memo.form, 0, 0, NULL, NULL, NULL)
    if memo.kind == MEMO_CALL_FIRST and place.memos.count == 0:
        remember_callee(place, pc, args[0])
    if memo.form != FORM_NONE and find_memo(place.memos, guide.key).form != memo.form:
        remember(place, pc, guide, <PyObject*>_held[1])
    remember(place, pc, memo, owner)
    return 0


cdef void use_site_memos(Frame* frame, Instruction* pc) noexcept:
    """Points the instruction at its memos, if it has any. Those that are all of one sort have a case of their own."""
    cdef MemoTable* table = place_of(frame).memos
    cdef Memo* first = NULL
    cdef Memo* memo
    cdef uint32_t i
    for i in range(table.mask + 1):
        memo = &table.entries[i]
        if memo.kind <= MEMO_BY_FORM:
            continue
        if first == NULL:
            first = notes_of(pc).likeliest = memo
            pc.handler = handler_for_memo(memo)
        elif handler_for_memo(memo) != pc.handler or <uint32_t>memo.key != <uint32_t>first.key:
            pc.handler = DO_SITE_MEMO
            return


cdef inline int handler_for_memo(Memo* memo) noexcept:
    if memo.kind == MEMO_GET_FIELD:
        return DO_SITE_FIELD
    if memo.kind == MEMO_SET_FIELD or memo.kind == MEMO_ADD_FIELD:
        return DO_SITE_STORE
    if memo.kind == MEMO_CALL and memo.form == FORM_SHAPE and memo.offset == 0:
        return DO_SITE_METHOD
    if memo.kind == MEMO_CALL_FIRST and memo.key == fs_raw_tag(<PyTypeObject*>Function):
        return DO_SITE_CALL
    return DO_SITE_MEMO


cdef bint rely_on(Binder binder, Code code) except -1:
    """Whether the code will be told when the binder's rules are cleared."""
    if not supports_weak_references(type_of(<PyObject*>code)):
        return False
    reference = PyWeakref_NewRef(code, None)
    if binder.reliers is None:
        binder.reliers = {}
    cdef dict reliers = binder.reliers
    if len(reliers) >= 2 * binder.live_reliers + 8:
        for key, each in list(reliers.items()):
            if is_dead(<PyObject*>each):
                reliers.pop(key, None)
        binder.live_reliers = len(reliers)
    reliers[<uintptr_t><PyObject*>code] = reference
    return reliers is binder.reliers


cdef int tell_reliers(Binder binder) except -1:
    if binder.reliers:
        reliers, binder.reliers = binder.reliers, None
        for reference in reliers.values():
            code = referent_or_none(<PyObject*>reference)
            if code is not None:
                forget_site_rules(<Code>code)
    return 0


cdef void forget_site_rules(Code code) noexcept:
    cdef int i
    code.body.rules_epoch += 1
    for i in range(code.length):
        if OPERATION_ROWS[code.body.start[i].row].helper == <void*>do_site:
            code.body.start[i].handler, code.body.places[i].seen = DO_HELPER, 0
            code.body.start[i].searches = code.body.start[i].detail = 0
            free_memos(code.body.places[i].memos)
            code.body.places[i].memos = &NO_MEMOS
