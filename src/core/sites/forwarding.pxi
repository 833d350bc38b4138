# A site as the callee of another site, which can then take over its rule and skip it.


cdef object rule_as_callee(CallSite site, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef RuleCache cache = cache_of(site)
    if site.vectorcall != <vectorcallfunc>call_site or site.weak_signature is not None:
        return None
    if find_member(type(site), "__call__") not in (CallSite.__call__, SiteFunction.__call__):
        return None
    if pinned_function(cache) is not None:
        return None
    find_target(<PyObject*>site, args, nargsf, kwnames)
    cdef BoundRule rule = search(&cache.data, None, args, PyVectorcall_NARGS(nargsf), kwnames)
    target = None if rule is None or rule.weak_receiver is not None else target_of(rule)
    if target is None or not is_weakly_referable(target):
        return None
    guard = guard_with(tuple([shifted(term) for term in rule.guard.terms]))
    guard &= Guard.identical(0, site)
    if is_mutable_class(type(site)):
        guard &= Guard.exact_type(0, type(site), members=("__call__",))
    weak_target = PyWeakref_NewRef(target, None)
    forward = primitive(PRIMITIVE_CALL_WEAKLY, <vectorcallfunc>run_call, "call_weakly", "", weak_target)
    return Rule(guard & Guard.assuming(cache.binder.uncleared), forward)


cdef Term shifted(Term term):
    """The term for a call with one more argument in front."""
    cdef Term moved = Term.__new__(Term)
    moved.kind, moved.members = term.kind, term.members
    moved.argument = term.argument + 1 if type(term.argument) is int else term.argument
    moved.subject = Primitive.call_with_rest(term.subject) if term.kind == CHECK_PREDICATE else term.subject
    return moved
