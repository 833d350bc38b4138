# The call site, and the way down through L1, L2 and the binder on a miss.

cdef CacheData NOTHING_CACHED
NOTHING_CACHED.table = &NO_RULES


@cython.no_gc_clear
@cython.trashcan(True)
cdef class CallSite(Vectorcallable):
    """A callable that asks `binder` how to perform each new kind of call, and remembers up to `maxsize` answers."""
    cdef CacheData* active  # The data of `cache`; NOTHING_CACHED before the first call, while pinned, or if typed.
    cdef RuleCache cache
    cdef readonly Binder binder
    cdef object weak_signature  # None for an untyped site. Weak, because shared rules hold it too.
    cdef readonly Py_ssize_t maxsize
    cdef object __weakref__

    def __cinit__(self):
        self.vectorcall = <vectorcallfunc>call_site
        self.active = &NOTHING_CACHED

    def __init__(self, binder, *, Py_ssize_t maxsize=DEFAULT_MAXSIZE):
        if not isinstance(binder, Binder):
            raise TypeError(f"a call site needs an instance of a Binder subclass, not {binder!r}")
        with cython.critical_section(self):
            if self.binder is not None:
                raise TypeError("a call site keeps the binder that it was made with")
            self.maxsize = checked_maxsize(maxsize)
            self.binder = binder

    @classmethod
    def __class_getitem__(cls, signature, /):
        """The class of typed sites with this signature: `CallSite[Callable[[int64, str], object]]`."""
        if cls is not CallSite:
            raise TypeError(f"{cls.__qualname__} takes no signature; only CallSite does")
        return typed_site_class(signature)

    def lookup(self, /, *args, **kwargs):
        """The target that this call would run, found or bound, without running it."""
        return new_c_target(<vectorcallfunc>find_target, self)(*args, **kwargs)

    def rule_as_callee(self, /, *args, **kwargs):
        """For the binder of a call `(this site, *args, **kwargs)`: a rule that skips this site, or None."""
        return new_c_target(<vectorcallfunc>rule_as_callee, self)(*args, **kwargs)

    def cache_clear(self):
        """Forget this site's rules, and those that its binder's sites share."""
        cdef RuleCache cache = cache_of(self)
        cdef RuleTable* retired = NULL
        fs_begin_write()
        fs_add_word(&cache.binder.epoch, 1)
        retire_rules(&cache.data, &retired)
        if cache.shared is not None:
            retire_rules(&cache.shared.data, &retired)
        fs_end_write()
        tell_reliers(cache.binder)
        cache.binder.uncleared.invalidate()
        release_retired(retired)

    def pin(self, function, /):
        """Send every call to `function`, until `unpin`."""
        if not callable(function):
            raise TypeError(f"a site can be pinned only to a callable, not to {function!r}")
        repin(self, function)

    def unpin(self):
        """Go back to the rules."""
        repin(self, None)

    @property
    def target(self):
        """The pinned function, or else L0: the hottest rules, most used first."""
        pinned = pinned_function(cache_of(self))
        return hot_rules(self) if pinned is None else pinned

    @property
    def rules(self):
        """L1: all the rules of this site."""
        return rules_in(cache_of(self))

    @property
    def shared_rules(self):
        """L2: the rules that the binder's sites share."""
        return rules_in(cache_of(self).shared)

    @property
    def stats(self):
        """The site's counters, as they are now."""
        return stats_of(cache_of(self))

    def __reduce__(self):
        state = self.binder, self.maxsize, getattr(self, "__dict__", None)
        return pickling().stored("site", pickling().blank, (type(self),), state)

    def __setstate__(self, state):
        binder, maxsize, attributes = state
        CallSite.__init__(self, binder, maxsize=maxsize)
        if attributes:
            self.__dict__.update(attributes)

    def __repr__(self):
        return f"<{type(self).__qualname__} of {self.binder!r}>"


make_callable(CallSite)


cdef RuleCache cache_of(CallSite site):
    """Made on first use, so that a site that is never called stays small."""
    if site.cache is not None:
        return site.cache
    if site.binder is None:
        raise TypeError("this call site has no binder: its __init__ was not called")
    cdef RuleCache cache = RuleCache(site.binder, site.maxsize)
    cache.shared = shared_cache(site.binder)
    with cython.critical_section(site):
        if site.cache is None:
            activate(site, &cache.data)
            site.cache = cache
    return site.cache


cdef inline void activate(CallSite site, CacheData* cache) noexcept:
    if site.weak_signature is None:
        fs_store(&site.active, cache)


cdef int repin(CallSite site, object function) except -1:
    cdef RuleCache cache = cache_of(site)
    fs_begin_write()
    cdef PyObject* old = cache.data.pinned
    fs_store(&cache.data.pinned, NULL if function is None else new_ref(<PyObject*>function))
    activate(site, &cache.data if function is None else &NOTHING_CACHED)
    fs_add_word(&cache.binder.epoch, 1)
    fs_end_write()
    tell_reliers(cache.binder)
    cache.binder.uncleared.invalidate()
    xdecref(old)
    return 0


cdef inline object pinned_function(RuleCache cache):
    cdef int* readers = fs_begin_read()
    cdef PyObject* pinned = <PyObject*>fs_load(&cache.data.pinned)
    function = None if pinned == NULL else <object>pinned
    fs_end_read(readers)
    return function


cdef inline CacheData* active_cache(PyObject* site) noexcept:
    return <CacheData*>fs_load(&(<CallSite>site).active)


cdef PyObject* call_after_miss(PyObject* site, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    if (<CallSite>site).weak_signature is not None:
        return (<CallSite>site).vectorcall(site, args, nargsf, kwnames)
    return find_and_call(site, args, nargsf, kwnames)


cdef PyObject* find_and_call(PyObject* site, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    target = target_after_miss(<CallSite>site, args, PyVectorcall_NARGS(nargsf), kwnames)
    return fs_call(<PyObject*>target, args, nargsf, kwnames)


cdef object find_target(PyObject* site, Arguments args, size_t nargsf, PyObject* kwnames):
    """What `call_site` would call."""
    cdef CacheData* cache = active_cache(site)
    cdef int* readers = fs_begin_read()
    cdef BoundRule rule = claim(find_plainly(cache, args, PyVectorcall_NARGS(nargsf), kwnames), readers)
    target = None if rule is None else count_hit(cache, rule, args)
    if target is not None:
        return target
    if (<CallSite>site).weak_signature is not None:
        return find_typed_target(<TypedSite>site, args, PyVectorcall_NARGS(nargsf), kwnames)
    return target_after_miss(<CallSite>site, args, PyVectorcall_NARGS(nargsf), kwnames)


cdef inline object count_hit(CacheData* cache, BoundRule rule, Arguments args):
    if is_sample_due(cache):
        sample_hit(cache, rule.data, args)
    return rule.held_target if rule.data.entry != NULL else target_of(rule)


cdef object target_after_miss(CallSite site, Arguments args, Py_ssize_t nargs, PyObject* kwnames):
    check_stack()
    cdef RuleCache cache = cache_of(site)
    target = pinned_function(cache)
    if target is not None:
        return target
    cdef BoundRule rule = search(&cache.data, site.weak_signature, args, nargs, kwnames)
    target = None if rule is None else count_hit(&cache.data, rule, args)
    if target is not None:
        return target
    cdef uint64_t epoch = fs_load_word(&cache.binder.epoch)
    rule = None if cache.shared is None else search(&cache.shared.data, site.weak_signature, args, nargs, kwnames)
    target = None if rule is None else target_of(rule)
    if target is None:
        return bind_and_publish(cache, site.weak_signature, epoch, args, nargs, kwnames)
    fs_add_word(&cache.shared_hits, 1)
    publish(cache, rule.data, epoch)
    return target
