# A call that the site has a rule for. Each step is as small as it can be, and jumps to the next if it cannot finish.
#
# A `noexcept` function here returns NULL with the error set, as a C function would, and Cython adds nothing to it.


cdef PyObject* call_site(PyObject* site, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    """The leading rule, or a hash of the first argument's class."""
    if unlikely(kwnames != NULL) or unlikely(not fs_stack_is_surely_fine()):
        return call_site_fully(site, args, nargsf, kwnames)
    cdef CacheData* cache = active_cache(site)
    cdef int* readers = fs_begin_read()
    cdef RuleData* rule = <RuleData*>fs_load(&cache.chain.leader)
    if rule != NULL:
        if likely(simply_holds(rule, args, PyVectorcall_NARGS(nargsf))):
            return run_rule(site, cache, rule, readers, args, nargsf, NULL)
        if fs_load_word(&cache.chain.leader_needs_care):
            return retry_guess(site, args, nargsf, cache, rule, readers)
    cdef RuleTable* table = <RuleTable*>fs_load(&cache.table)
    if likely(table.simple_types == 0b1):
        return call_by_types(0b1, site, args, nargsf, cache, table, readers)
    return call_by_other_types(site, args, nargsf, cache, table, readers)


@cython.callspec("Py_NO_INLINE")
cdef PyObject* call_by_other_types(
    PyObject* site, Arguments args, size_t nargsf, CacheData* cache, RuleTable* table, int* readers
) noexcept:
    """The usual plans of functions and methods each get a copy with no branch on the plan."""
    cdef uint32_t types = table.simple_types
    if types == 0b10:
        return call_by_types(0b10, site, args, nargsf, cache, table, readers)
    if types == 0b11:
        return call_by_types(0b11, site, args, nargsf, cache, table, readers)
    if types == 0b111:
        return call_by_types(0b111, site, args, nargsf, cache, table, readers)
    if types == 0b1111:
        return call_by_types(0b1111, site, args, nargsf, cache, table, readers)
    if types:
        return call_by_types(types, site, args, nargsf, cache, table, readers)
    return call_by_plan(site, args, nargsf, cache, table, readers)


@cython.callspec("Py_NO_INLINE")
cdef PyObject* call_by_plan(
    PyObject* site, Arguments args, size_t nargsf, CacheData* cache, RuleTable* table, int* readers
) noexcept:
    """The first step of a probe, where rules test more than classes."""
    cdef Py_ssize_t nargs = PyVectorcall_NARGS(nargsf)
    cdef RuleData* rule = NULL
    if likely(table.plans != table.plans_end and table.plans.span <= nargs):
        rule = <RuleData*>fs_load(slot_at(table, hash_quickly(table.plans, hash_shape(nargs, NULL), args), 0))
        if likely(rule != NULL and simply_holds(rule, args, nargs)):
            return run_rule(site, cache, rule, readers, args, nargsf, NULL)
    return retry_guess(site, args, nargsf, cache, rule, readers)


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline PyObject* call_by_types(
    uint32_t types, PyObject* site, Arguments args, size_t nargsf, CacheData* cache, RuleTable* table, int* readers
) noexcept:
    cdef RuleData* rule = likeliest_rule(table, types, args, PyVectorcall_NARGS(nargsf))
    if unlikely(rule == NULL or not simply_holds_for(types, rule, args, PyVectorcall_NARGS(nargsf))):
        return retry_guess(site, args, nargsf, cache, rule, readers)
    return run_rule(site, cache, rule, readers, args, nargsf, NULL)


@cython.callspec("Py_NO_INLINE")
cdef PyObject* retry_guess(
    PyObject* site, Arguments args, size_t nargsf, CacheData* cache, RuleData* guess, int* readers
) noexcept:
    """The guess may be right after all, for a class that has been written to."""
    if guess != NULL and plainly_holds(guess, args, PyVectorcall_NARGS(nargsf), NULL):
        return run_rule(site, cache, guess, readers, args, nargsf, NULL)
    fs_end_read(readers)
    return call_site_fully(site, args, nargsf, NULL)


@cython.callspec("Py_NO_INLINE")
cdef PyObject* call_site_fully(PyObject* site, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    cdef CacheData* cache = active_cache(site)
    cdef int* readers = fs_begin_read()
    cdef RuleData* rule = find_plainly(cache, args, PyVectorcall_NARGS(nargsf), kwnames)
    if unlikely(rule == NULL or fs_stack_is_low()):
        fs_end_read(readers)
        return (<vectorcallfunc>call_after_miss)(site, args, nargsf, kwnames)
    return run_rule(site, cache, rule, readers, args, nargsf, kwnames)


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline PyObject* run_rule(
    PyObject* site, CacheData* cache, RuleData* rule, int* readers, Arguments args, size_t nargsf, PyObject* kwnames
) noexcept:
    """Ends the read section that the rule was found in."""
    cdef vectorcallfunc entry = rule.entry
    if unlikely(is_sample_due(cache) or entry == NULL):
        incref(rule.owner)
        fs_end_read(readers)
        return run_owned_rule(site, args, nargsf, kwnames, cache, rule)
    if not FS_FREE_THREADED:
        return entry(rule.callee, args, nargsf, kwnames)
    cdef PyObject* callee = rule.callee
    if entry == call_unowned:
        fs_end_read(readers)
        return fs_vectorcall(callee, args, nargsf, kwnames)
    incref(callee)
    fs_end_read(readers)
    cdef PyObject* result = entry(callee, args, nargsf, kwnames)
    decref(callee)
    return result


cdef PyObject* call_unowned(PyObject* function, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    """The entry of a target that threads can call without counting references to it."""
    return fs_vectorcall(function, args, nargsf, kwnames)


cdef PyObject* run_owned_rule(
    PyObject* site, Arguments args, size_t nargsf, PyObject* kwnames, CacheData* cache, RuleData* rule
) noexcept:
    """A hit that is sampled or has a weak target. Takes over the reference to the rule."""
    if fs_countdown(&cache.countdown)[0] < 0:
        sample_hit(cache, rule, args)
        fs_share_if_foreign(site)
    cdef vectorcallfunc entry = fs_call if rule.entry == NULL else rule.entry
    cdef PyObject* callee = fs_referent(rule.callee) if rule.entry == NULL else new_ref(rule.callee)
    cdef PyObject* weak_receiver = <PyObject*>(<BoundRule>rule.owner).weak_receiver
    cdef bint is_method = weak_receiver != <PyObject*>None
    cdef PyObject* receiver = fs_referent(weak_receiver) if is_method else NULL
    cdef PyObject* result
    decref(rule.owner)
    if callee == NULL or is_method and receiver == NULL:
        result = (<vectorcallfunc>find_and_call)(site, args, nargsf, kwnames)
    elif is_method:
        result = call_with_receiver(callee, receiver, args, nargsf, kwnames)
    else:
        result = entry(callee, args, nargsf, kwnames)
    xdecref(callee)
    xdecref(receiver)
    return result
