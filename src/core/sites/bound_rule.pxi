# A rule as the caches hold it: a call shape, an array of checks and a way to call the target.

from libc.stdlib cimport calloc, free

cdef extern from "Python.h":
    object PyMethod_New(object function, object receiver)


cdef enum:
    FIRST_POSITIONS = 0b11111


cdef struct Check:
    uint8_t kind  # A CheckKind.
    uint8_t of_class_argument  # For CHECK_NAMES: the argument is the class, and not an instance of it.
    uint8_t is_last  # Set only in a simple rule.
    uint32_t position  # In the vector of arguments, where keywords follow the positional ones.
    uint64_t expected  # A version tag, a shape's id, a word's value, or a predicate's number of arguments.
    void* subject  # A ClassWatch, a word, an Identity, a ValuePattern or a predicate.


# Which part of which argument goes into a rule's hash, as one bit for each of the first 64 positions.
cdef struct KeyPlan:
    uint64_t types, identities, atoms, values
    uint64_t forms  # The shape of a shaped object, or the code of a function.
    Py_ssize_t span  # The fewest arguments that the plan can be applied to.


cdef struct RuleData:
    KeyPlan plan
    PyObject* owner  # The BoundRule, which keeps everything here alive.
    uint64_t ended
    uint64_t hash
    Py_ssize_t nargs
    PyObject* kwnames
    Check* end
    # A simple rule guards one class or more, perhaps forms and words, and nothing else, in a call without keywords.
    # What its hit reads starts here.
    int32_t simple_nargs  # -1 unless the rule is simple.
    uint32_t leading_types  # A bit for each position that the first checks test, as far as those ascend.
    vectorcallfunc entry  # Owns `callee` for the call. NULL for a weak target: `callee` is then a weak reference.
    PyObject* callee
    Check checks[1]


@cython.final
@cython.no_gc_clear
cdef class BoundRule:
    """A rule that a site has learned."""
    cdef RuleData* data
    cdef readonly Guard guard
    cdef object held_target  # Or a weak reference to it.
    cdef object weak_receiver  # For a bound method that is held weakly, or None.
    cdef tuple watches
    cdef tuple kwnames
    cdef object weak_signature
    cdef object __weakref__

    def __init__(self):
        raise TypeError("only a site makes bound rules")

    def __dealloc__(self):
        free(self.data)

    @property
    def target(self):
        """The target, or None if it was held weakly and has been collected."""
        return target_of(self) if self.data != NULL else None

    @property
    def ended(self):
        """Whether the rule is known never to hold again."""
        return self.data == NULL or has_ended(self.data)

    @property
    def call_shape(self):
        """The number of positional arguments, and the keywords."""
        return (self.data.nargs if self.data != NULL else 0, self.kwnames or ())

    def __repr__(self):
        return f"<rule {self.guard!r} -> {self.target!r}>"


cdef object target_of(BoundRule rule):
    if rule.data.entry != NULL:
        return rule.held_target
    function = referent_or_none(rule.data.callee)
    if function is None or rule.weak_receiver is None:
        return function
    receiver = referent_or_none(<PyObject*>rule.weak_receiver)
    return None if receiver is None else PyMethod_New(function, receiver)


cdef bint have_same_keywords(PyObject* ours, PyObject* theirs) noexcept:
    cdef Py_ssize_t count = count_arguments(0, theirs), i
    if count != count_arguments(0, ours):
        return False
    for i in range(count):
        if tuple_item(ours, i) != tuple_item(theirs, i):
            if not is_str(tuple_item(theirs, i)) or order_of_strs(tuple_item(ours, i), tuple_item(theirs, i)):
                return False
    return True


cdef inline bint has_shape(RuleData* rule, Py_ssize_t nargs, PyObject* kwnames) noexcept:
    return rule.nargs == nargs and (likely(rule.kwnames == kwnames) or have_same_keywords(rule.kwnames, kwnames))


cdef inline bint has_tag(Check* check, PyObject* cls) noexcept:
    return fs_raw_tag(<PyTypeObject*>cls) == fs_load_word(&check.expected)


cdef inline PyObject* checked_class(Check* check, Arguments args) noexcept:
    cdef PyObject* arg = args[check.position]
    if check.kind == CHECK_TYPE:
        return <PyObject*>type_of(arg)
    return arg if is_class(arg) else NULL


cdef inline bint word_is_unchanged(Check* check) noexcept:
    return fs_load_word(<uint64_t*>check.subject) == check.expected


cdef inline bint has_form(Check* check, Arguments args) noexcept:
    if check.kind == CHECK_SHAPE:
        return shape_id_of(args[check.position]) == check.expected
    cdef PyObject* arg = args[check.position]
    return is_identical(<PyObject*>check.subject, arg if check.kind == CHECK_IDENTITY else code_of(arg))


cdef inline bint names_are_unchanged(Check* check, Arguments args) noexcept:
    cdef PyObject* cls = args[check.position] if check.of_class_argument else <PyObject*>type_of(args[check.position])
    return is_class(cls) and (<ClassSlots*>cls).tp_flags & Py_TPFLAGS_HEAPTYPE and (
        has_names(cls, <PyObject*>check.subject, check.expected)
    )


cdef bint passes_less_common(Check* check, Arguments args) noexcept:
    cdef PyObject* subject = <PyObject*>check.subject
    cdef PyObject* cls
    if check.kind == CHECK_CLASS:
        cls = args[check.position]
        return is_class(cls) and (has_tag(check, cls) or is_plainly_unchanged(subject, cls, &check.expected))
    if check.kind == CHECK_ATOM:
        return is_identical(<PyObject*>(<ValuePattern>subject).cls, <PyObject*>type_of(args[check.position])) and (
            equals_atom(args[check.position], <PyObject*>(<ValuePattern>subject).value)
        )
    return check.kind == CHECK_PREDICATE and is_primitive(subject) and is_plainly_true(subject, args, check.expected)


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline bint plainly_passes(Check* check, Arguments args) noexcept:
    cdef PyObject* cls
    if likely(check.kind == CHECK_TYPE):
        cls = <PyObject*>type_of(args[check.position])
        return likely(has_tag(check, cls)) or is_plainly_unchanged(<PyObject*>check.subject, cls, &check.expected)
    if check.kind <= CHECK_IDENTITY:
        return has_form(check, args)
    if check.kind == CHECK_NAMES:
        return names_are_unchanged(check, args)
    if check.kind <= CHECK_ABCS:
        return word_is_unchanged(check)
    return passes_less_common(check, args)


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline bint plainly_holds(RuleData* rule, Arguments args, Py_ssize_t nargs, PyObject* kwnames) noexcept:
    """The test of a hit. It runs no Python code, so it answers no wherever `holds` would have to."""
    cdef Check* check = rule.checks
    if not has_shape(rule, nargs, kwnames):
        return False
    while check != rule.end:
        if not plainly_passes(check, args):
            return False
        check += 1
    return True


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline bint further_checks_pass(Check* check, Arguments args) noexcept:
    """Those after `check` in a simple rule. The kinds come in order, so one of each runs with no backward jump."""
    if likely(check.is_last):
        return True
    check += 1
    while unlikely(check.kind == CHECK_TYPE):
        if unlikely(not has_tag(check, <PyObject*>type_of(args[check.position]))):
            return False
        if check.is_last:
            return True
        check += 1
    while unlikely(check.kind <= CHECK_IDENTITY):
        if unlikely(not has_form(check, args)):
            return False
        if check.is_last:
            return True
        check += 1
    while likely(check.kind == CHECK_NAMES):
        # Its type check has passed, so this is the class that the names were read from.
        if unlikely(not has_names(<PyObject*>type_of(args[check.position]), <PyObject*>check.subject, check.expected)):
            return False
        if unlikely(check.is_last):
            return True
        check += 1
        if likely(check.kind != CHECK_NAMES):
            break
    while likely(word_is_unchanged(check)):
        if likely(check.is_last):
            return True
        check += 1
    return False


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline bint simply_holds(RuleData* rule, Arguments args, Py_ssize_t nargs) noexcept:
    """`plainly_holds` for a simple rule whose tags are current. It calls nothing, and most hits need no more."""
    cdef Check* check = rule.checks
    if unlikely(rule.simple_nargs != nargs) or unlikely(not has_tag(check, <PyObject*>type_of(args[check.position]))):
        return False
    return further_checks_pass(check, args)


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline bint passes_if_planned(Check** check, uint32_t types, int position, Arguments args) noexcept:
    if types & (1 << position):
        check[0] += 1
        return likely(has_tag(check[0], <PyObject*>type_of(args[position])))
    return True


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline bint simply_holds_for(uint32_t types, RuleData* rule, Arguments args, Py_ssize_t nargs) noexcept:
    """`simply_holds` with no loop, for a constant `types` within FIRST_POSITIONS."""
    cdef Check* check = rule.checks - 1
    return (
        likely(rule.simple_nargs == nargs) and likely(rule.leading_types == types)
        and passes_if_planned(&check, types, 0, args) and passes_if_planned(&check, types, 1, args)
        and passes_if_planned(&check, types, 2, args) and passes_if_planned(&check, types, 3, args)
        and passes_if_planned(&check, types, 4, args) and further_checks_pass(check, args)
    )


cdef void note_if_simple(RuleData* rule) noexcept:
    cdef Check* check = rule.checks
    if rule.end != check and check.kind == CHECK_TYPE and (rule.end - 1).kind <= CHECK_ABCS and rule.kwnames == NULL:
        (rule.end - 1).is_last = True
        rule.simple_nargs = rule.nargs
        while check != rule.end and check.kind == CHECK_TYPE and check.position < 32:
            if rule.leading_types >> check.position:
                break
            rule.leading_types |= 1U << check.position
            check += 1


cdef bint passes(RuleData* rule, Check* check, Arguments args, PyObject* kwnames) except -1:
    cdef PyObject* subject = <PyObject*>check.subject
    cdef PyObject* cls
    if check.kind == CHECK_PREDICATE:
        return call_object(subject, args, rule.nargs, kwnames)
    if check.kind == CHECK_VALUE:
        return matches_value(<ValuePattern>subject, args[check.position])
    if check.kind == CHECK_NAMES and not names_are_unchanged(check, args):
        # Only a search by hash comes here, so it is this rule's class that has changed.
        fs_store_word(&rule.ended, not has_predicate(rule))
        return False
    if check.kind != CHECK_TYPE and check.kind != CHECK_CLASS:
        return plainly_passes(check, args)
    cls = checked_class(check, args)
    if cls == NULL or not watches(subject, cls):
        return False
    # Looking a member up can run a key's __eq__, which could give the argument another class.
    held = <object>cls
    if has_tag(check, cls) or is_unchanged(<ClassWatch>subject, held, &check.expected):
        return True
    fs_store_word(&rule.ended, True)
    return False


cdef bint holds(RuleData* rule, Arguments args, Py_ssize_t nargs, PyObject* kwnames) except -1:
    """The whole test. The caller owns the rule, since a predicate may clear the cache that it came from."""
    cdef Check* check = rule.checks
    if not has_shape(rule, nargs, kwnames):
        return False
    while check != rule.end:
        if not passes(rule, check, args, kwnames):
            return False
        check += 1
    return True


cdef inline bint has_predicate(RuleData* rule) noexcept:
    return rule.end != rule.checks and (rule.end - 1).kind == CHECK_PREDICATE


cdef bint has_lost_target(RuleData* rule) noexcept:
    cdef PyObject* receiver = <PyObject*>(<BoundRule>rule.owner).weak_receiver
    return rule.entry == NULL and (is_dead(rule.callee) or receiver != <PyObject*>None and is_dead(receiver))


cdef bint has_ended(RuleData* rule) noexcept:
    cdef Check* check = rule.checks
    while check != rule.end:
        if check.kind == CHECK_TYPE or check.kind == CHECK_CLASS:
            if is_gone(<PyObject*>(<ClassWatch>check.subject).cls):
                return True
        elif check.kind == CHECK_ASSUMPTION or check.kind == CHECK_ABCS:
            if not word_is_unchanged(check):
                return True
        elif check.kind in (CHECK_IDENTITY, CHECK_SHAPE, CHECK_CODE) and is_gone(<PyObject*>check.subject):
            return True
        check += 1
    cdef PyObject* signature = <PyObject*>(<BoundRule>rule.owner).weak_signature
    if signature != <PyObject*>None and is_dead(signature):
        return True
    return fs_load_word(&rule.ended) or has_lost_target(rule)


cdef void renew_tags(RuleData* rule, Arguments args) noexcept:
    """A written class has no tag until something asks for one. The next hit then adopts it."""
    cdef Check* check = rule.checks
    while check != rule.end:
        if (check.kind == CHECK_TYPE or check.kind == CHECK_CLASS) and checked_class(check, args) != NULL:
            fs_assign_tag(<PyTypeObject*>checked_class(check, args), "__class__")
        check += 1
