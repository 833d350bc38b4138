# Call sites in compiled code. The interpreter finds a site's rule itself, so the site costs no call of its own, and a
# compiled target no C stack. A `site` lists the site, the names of the keyword arguments, and then the arguments.

cdef extern from "Python.h":
    PyTypeObject PyCFunction_Type
    PyObject* dict_item "PyDict_GetItem"(object, PyObject* key)

# These take the place of unboxed numbers while a rule is looked for. No guard can have seen either.
cdef object ANY_INT = int("1" * 12)
cdef object ANY_FLOAT = float("0.1")


cdef inline PyObject* site_of(Frame* frame, Instruction* pc) noexcept:
    return pointer_in(word_at(frame, pc.listed[0])[0])


cdef inline bint tests_classes_alone(RuleData* rule, uint32_t positions, bint forever) noexcept:
    """Whether a rule asks only for the class of the arguments at these bits and, if `forever`, assumes nothing."""
    cdef Check* check = rule.checks
    while check != rule.end:
        if check.kind != CHECK_TYPE and (forever or check.kind > CHECK_ABCS and positions >> check.position & 1):
            return False
        check += 1
    return True


cdef inline RuleData* guess_rule(RuleTable* table, Arguments args, int count) noexcept:
    if table.simple_types == 0b1:
        return guess_rule_by(0b1, table, args, count)
    if table.simple_types == 0b11:
        return guess_rule_by(0b11, table, args, count)
    return guess_rule_by(table.simple_types, table, args, count) if table.simple_types else NULL


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline RuleData* guess_rule_by(uint32_t types, RuleTable* table, Arguments args, int count) noexcept:
    cdef RuleData* rule = likeliest_rule(table, types, args, count)
    return rule if likely(rule != NULL and simply_holds_for(types, rule, args, count)) else NULL


cdef inline RuleData* rule_for_words(CacheData* cache, Word* words, int count) noexcept:
    """The rule for these arguments, which are replaced by objects that stand for them. NULL if that needs a box."""
    cdef int i
    cdef uint32_t unboxed = 0
    for i in range(count):
        if not is_pointer(words[i]):
            if words[i] == UNSET:
                return NULL
            words[i] = word_of(<PyObject*>ANY_INT if words[i] & TAG_BITS == TAG_INT else <PyObject*>ANY_FLOAT)
            unboxed |= 1 << i
    # The hash comes first, since a test of the leading rule would often be mispredicted.
    cdef PyObject** args = <PyObject**>words
    cdef RuleData* rule = guess_rule(<RuleTable*>fs_load(&cache.table), args, count)
    if unlikely(rule == NULL):
        rule = find_plainly(cache, args, count, NULL)
    return NULL if rule == NULL or unboxed and not tests_classes_alone(rule, unboxed, False) else rule


cdef PyObject* dispatched_target "fs_dispatched_target"(PyObject* site, Word* words, int count) noexcept:
    """Borrows the compiled function that a call of this object would pass its arguments to, or gives NULL."""
    if fs_vectorcall_of(site) != <vectorcallfunc>call_site:
        return NULL
    # With a constant count, the commonest has no loops.
    cdef CacheData* cache = active_cache(site)
    cdef RuleData* rule = rule_for_words(cache, words, 1) if count == 1 else rule_for_words(cache, words, count)
    if rule == NULL:
        return NULL
    cdef PyObject* target = rule.callee
    if rule.entry == NULL:
        target = NULL if (<BoundRule>rule.owner).weak_receiver is not None else fs_referent(target)
        xdecref(target)  # which is not the last reference
    return target if target != NULL and is_compiled(target) else NULL


def guarded_tags(BoundRule rule not None, /) -> dict[int, int]:
    """By position, the version tags of the classes that a rule asks of its arguments."""
    cdef Check* check = NULL if rule.data == NULL else rule.data.checks
    tags = {}
    while check != NULL and check != rule.data.end:
        if check.kind == CHECK_TYPE and check.expected >> 32 == 0:
            tags[check.position] = check.expected
        check += 1
    return tags


cdef Frame* enter_site_target "fs_enter_site_target"(Machine* machine, Frame* frame, Instruction* pc) noexcept:
    """Calls a compiled target without boxing the arguments. NULL, with no effect, leaves the site to its helper."""
    cdef Word words[MOST_ARGUMENTS_ON_STACK]
    cdef int i, count = pc.d - FIRST_SITE_ARGUMENT
    for i in range(count):
        words[i] = word_at(frame, pc.listed[FIRST_SITE_ARGUMENT + i] & ~1)[0]
    cdef CacheData* cache = active_cache(site_of(frame, pc))
    cdef RuleData* rule = rule_for_words(cache, words, count)
    if rule == NULL or rule.entry != <vectorcallfunc>fs_call_borrowed or cache.countdown <= 0:
        return NULL
    cdef Frame* callee = enter_plainly(machine, frame, pc, word_of(rule.callee), False, FIRST_SITE_ARGUMENT)
    if callee != NULL:
        is_sample_due(cache)
    return callee


cdef Instruction* call_site_target(
    Machine* machine, Frame* frame, Instruction* pc, PyObject** args, Py_ssize_t count
) except NULL:
    cdef PyObject* site = site_of(frame, pc)
    cdef PyObject* names
    read_keyword_names(frame, pc.listed[1] & ~1, &names, &count)
    target = find_target(site, args, count, names)
    if not FS_FREE_THREADED and names == NULL and count <= MOST_ARGUMENTS_ON_STACK:
        choose_site_handler(frame, pc, args, <PyObject*>target)
    if not is_primitive(<PyObject*>target) or count == 0:
        return invoke(machine, frame, pc, <PyObject*>target, args, count, names)
    # A primitive that passes a call on would take C stack for it.
    cdef Primitive passer = <Primitive>target
    if passer.kind == PRIMITIVE_CALL_FIRST:
        return invoke(machine, frame, pc, args[0], args + 1, count - 1, names)
    if passer.kind == PRIMITIVE_CALL_WITH_REST:
        return invoke(machine, frame, pc, <PyObject*>passer.subject, args + 1, count - 1, names)
    if passer.kind == PRIMITIVE_CONSTRUCT and (<tuple>passer.subject)[2] is not None:
        instance, target = run_new_shaped(passer, NULL, 0, NULL), (<tuple>passer.subject)[2]
        args[0] = <PyObject*>instance
    return invoke(machine, frame, pc, <PyObject*>target, args, count, names)


cdef int choose_site_handler(Frame* frame, Instruction* pc, PyObject** args, PyObject* target) except -1:
    cdef Binder binder = (<CallSite>site_of(frame, pc)).binder
    cdef int count = pc.d - FIRST_SITE_ARGUMENT
    if pc.handler == DO_HELPER and is_compiled(target):
        pc.handler = DO_SITE
    if count == 0 or not is_time_to_learn(pc) or not rely_on(binder, <Code>frame.body.code):
        return 0
    cdef uint64_t epoch = binder.epoch
    cdef RuleData* rule = find_plainly(active_cache(site_of(frame, pc)), args, count, NULL)
    if rule == NULL or not has_this_target(rule, target):
        back_off(pc)
        return 0
    if count == 2 and use_operator_primitive(frame, pc, rule, args):
        return 0
    pc.handler = DO_SITE if is_compiled(target) else DO_HELPER
    cdef uint32_t before = place_of(frame).memos.count
    remember_rule(frame, pc, rule, args, target)
    if place_of(frame).memos.count == before:
        back_off(pc)
    use_site_memos(frame, pc)
    if binder.epoch != epoch:  # by a finalizer
        forget_site_rules(<Code>frame.body.code)
    return 0


cdef inline bint has_this_target(RuleData* rule, PyObject* target) noexcept:
    return rule.callee == target if rule.entry != NULL else fs_refers_to(rule.callee, target)


cdef bint use_operator_primitive(Frame* frame, Instruction* pc, RuleData* rule, PyObject** args) noexcept:
    cdef Pair pair = classify(word_of(args[0]), word_of(args[1]))
    cdef PyObject* function = rule.callee
    if is_primitive(function) and (<Primitive>function).kind == PRIMITIVE_OPERATE:
        function = tuple_item(<PyObject*>(<Primitive>function).subject, 0)
    if pair == PAIR_OTHER or type_of(function) != &PyCFunction_Type:
        return False
    cdef PyObject* operation = dict_item(OPERATORS_BY_FUNCTION, function)
    if operation == NULL:
        return False
    # The classes of a Pair are immutable, so a rule that tests nothing else holds for that pair until it is cleared.
    cdef Row* row = &OPERATION_ROWS[(<Operation>operation).index]
    if not row.primitives[<int>pair] or not tests_classes_alone(rule, 0, True):
        return False
    pc.handler, pc.pair, pc.outcomes = row.primitives[<int>pair], pair, row.outcomes
    # The pairs that are on record are all of one operator.
    if place_of(frame).seen >> SEEN_OPERATOR != (<Operation>operation).index:
        place_of(frame).seen = (<Operation>operation).index << SEEN_OPERATOR
    place_of(frame).seen |= 1 << pair
    return True


cdef Instruction* do_site(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return with_listed(machine, frame, pc, FIRST_SITE_ARGUMENT, call_site_target)
