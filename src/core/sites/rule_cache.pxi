# A bounded set of rules with its chain: a site's L0 and L1, or a binder's L2. Also the binder, which lists its caches.

from cpython.object cimport inquiry, traverseproc
from cpython.time cimport monotonic

cdef enum:
    DEFAULT_MAXSIZE = 8192
    LONGEST_SAMPLE_GAP = 512
    UNSTABLE_CHURN = 16
    FEWEST_SHORT_LIVES = 64
    SHORT_LIVES_A_SECOND = 1000  # Past this, binding takes a share of the time that shows.


cdef struct CacheData:
    RuleTable* table
    int countdown  # Hits until the next sample.
    uint32_t churn  # Recent binds that gained the site nothing.
    RuleChain chain
    uint64_t hits_granted  # All that the countdown has been given.
    CacheData* next  # In the binder's list.
    CacheData** link  # The pointer to this in that list.
    PyObject* pinned


# Until this is so, compiled code need not ask which binder an instruction has.
cdef bint some_binder_distrusts = False


cdef class Binder:
    """Says how to perform an operation. Subclass it and override `bind`."""
    cdef CacheData* caches
    cdef uint64_t epoch  # Counts clearings, so that a bind which overlaps one is not kept.
    cdef Assumption uncleared  # Stands for the same, and for pinning, in rules that another site has taken over.
    cdef list weak_shared  # The sites own L2, so it goes with the last of them.
    cdef dict reliers  # Weak references to the compiled code that has copied its rules, by address; or None.
    cdef Py_ssize_t live_reliers
    cdef bint is_trusting
    cdef public object _known_shortcut  # The compiler's note.

    shared_maxsize = 2 * DEFAULT_MAXSIZE

    def __cinit__(self):
        self.weak_shared, self.is_trusting = [None], True
        self.uncleared = Assumption("the callee keeps its rules")

    def bind(self, call):
        """Return the `Rule` for this call."""
        raise NotImplementedError(f"{type(self).__qualname__} does not override bind()")

    @property
    def trusts_shortcut(self):
        """Set this to False to be asked about every operand whose class has no answer of its own."""
        return self.is_trusting

    @trusts_shortcut.setter
    def trusts_shortcut(self, bint is_trusting):
        global some_binder_distrusts
        self.is_trusting = is_trusting
        if not is_trusting:
            some_binder_distrusts = True

    def shortcut(self, *arguments):
        """A plain node over these nodes that means what the rules do, unless an operand has a `__meta_object__`."""
        return None

    def cache_clear(self):
        """Forget this binder's rules in all its sites."""
        cdef RuleTable* retired = NULL
        fs_begin_write()
        fs_add_word(&self.epoch, 1)
        cdef CacheData* cache = self.caches
        while cache != NULL:
            retire_rules(cache, &retired)
            cache = cache.next
        fs_end_write()
        tell_reliers(self)
        self.uncleared.invalidate()
        release_retired(retired)

    def __getstate__(self):
        # Without this, pickle and copy refuse any class with C fields.
        return object.__getstate__(self)


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class RuleCache:
    cdef CacheData data
    cdef Binder binder
    cdef RuleCache shared  # The L2 behind this L1, or None.
    cdef Py_ssize_t maxsize
    cdef uint64_t binds, shared_hits, evictions
    cdef double rebuilt_at
    cdef const char* last_waste  # Why a bind last gained nothing.
    cdef object __weakref__

    def __cinit__(self, Binder binder not None, Py_ssize_t maxsize):
        self.data.table = &NO_RULES
        self.binder, self.maxsize = binder, maxsize
        fs_begin_write()
        self.data.next, self.data.link = binder.caches, &binder.caches
        if binder.caches != NULL:
            binder.caches.link = &self.data.next
        binder.caches = &self.data
        fs_end_reorder()

    def __dealloc__(self):
        if self.data.link != NULL:
            fs_begin_write()
            self.data.link[0] = self.data.next
            if self.data.next != NULL:
                self.data.next.link = self.data.link
            fs_end_reorder()
            clear_cache(<PyObject*>self)


cdef void retire_rules(CacheData* cache, RuleTable** retired) noexcept:
    cdef RuleTable* table = cache.table
    if table != &NO_RULES:
        table.next_retired, retired[0] = retired[0], table
        fs_store(&cache.table, &NO_RULES)
        prune_chain(&cache.chain, &NO_RULES)
    cache.churn = 0


cdef void release_retired(RuleTable* table) noexcept:
    cdef RuleTable* following
    while table != NULL:
        following = table.next_retired
        release_table(table)
        table = following


# Cython knows nothing of the references in `data`. Sites and rules are never cleared by the collector, so that
# their raw pointers stay good: every cycle through a rule is broken here.

cdef int clear_cache(PyObject* self) noexcept:
    cdef CacheData* cache = &(<RuleCache>self).data
    cdef RuleTable* retired = NULL
    fs_begin_write()
    cdef PyObject* pinned = cache.pinned
    fs_store(&cache.pinned, NULL)
    retire_rules(cache, &retired)
    fs_end_write()
    release_retired(retired)
    xdecref(pinned)
    return 0


cdef int traverse_cache(PyObject* self, visitproc visit, void* state) noexcept:
    cdef CacheData* cache = &(<RuleCache>self).data
    cdef int status = fs_visit(cache.pinned, visit, state)
    cdef size_t i = 0
    while status == 0 and cache.table != NULL and i <= cache.table.mask:
        if is_rule(cache.table.slots[i]):
            status = fs_visit(cache.table.slots[i].owner, visit, state)
        i += 1
    return status or traverse_cache_fields(self, visit, state)


ctypedef int (*Traversal)(PyObject*, visitproc, void*) noexcept
cdef Traversal traverse_cache_fields = <Traversal>(<PyTypeObject*>RuleCache).tp_traverse
(<PyTypeObject*>RuleCache).tp_traverse = <traverseproc>traverse_cache
(<PyTypeObject*>RuleCache).tp_clear = <inquiry>clear_cache


cdef RuleCache shared_cache(Binder binder):
    cdef Py_ssize_t maxsize = checked_maxsize(binder.shared_maxsize)
    if maxsize == 0:
        return None
    with cython.critical_section(binder):
        ref = binder.weak_shared[0]
        shared = None if ref is None else ref()
        if shared is None:
            shared = RuleCache(binder, maxsize)
            binder.weak_shared[0] = PyWeakref_NewRef(shared, None)
    return shared


cdef Py_ssize_t checked_maxsize(Py_ssize_t maxsize) except -1:
    if maxsize < 0:
        raise ValueError(f"a cache's maxsize cannot be negative, but is {maxsize}")
    return maxsize


cdef inline RuleData* find_plainly(CacheData* cache, Arguments args, Py_ssize_t nargs, PyObject* kwnames) noexcept:
    """L0, then L1. The rule is borrowed, for as long as the caller's read section lasts."""
    cdef RuleData* rule = <RuleData*>fs_load(&cache.chain.leader)
    if rule != NULL and plainly_holds(rule, args, nargs, kwnames):
        return rule
    return probe(<RuleTable*>fs_load(&cache.table), args, nargs, kwnames)


cdef inline bint is_sample_due(CacheData* cache) noexcept:
    """Counts one hit."""
    cdef int* countdown = fs_countdown(&cache.countdown)
    countdown[0] -= 1
    return countdown[0] < 0


cdef void sample_hit(CacheData* cache, RuleData* rule, Arguments args) noexcept:
    """The caller owns the rule and is in no read section."""
    # A young site samples often, so that its order is right early. Uneven gaps keep out of step with a regular caller.
    cdef uint64_t granted = fs_load_word(&cache.hits_granted)
    cdef uint64_t longest = LONGEST_SAMPLE_GAP if FS_FREE_THREADED else min(LONGEST_SAMPLE_GAP, 1 + granted // 8)
    cdef int gap = 1 + <int>((<uint32_t>mix(mix(0, granted), <uintptr_t>cache) * longest) >> 32)
    fs_countdown(&cache.countdown)[0] += gap
    fs_add_word(&cache.hits_granted, gap)
    if fs_try_write():
        cache.churn >>= 1
        if rule == cache.chain.leader or contains_rule(cache.table, rule):
            count_sample(&cache.chain, cache.table, rule)
        if rule == cache.chain.leader:
            fs_store_word(&cache.chain.leader_needs_care, not simply_holds(rule, args, rule.nargs))
        fs_end_reorder()
    renew_tags(rule, args)


cdef inline BoundRule claim(RuleData* rule, int* readers):
    """Ends the read section, with a reference to the rule that was found in it, or None."""
    claimed = None if rule == NULL else <BoundRule>rule.owner
    fs_end_read(readers)
    return claimed


cdef BoundRule search(CacheData* cache, object weak_signature, Arguments args, Py_ssize_t nargs, PyObject* kwnames):
    """Finds any rule that holds. The table may change under each test, so each step looks at it afresh."""
    cdef BoundRule rule
    cdef RuleData* tried[CHAIN_LENGTH]
    cdef RuleTable* table
    cdef KeyPlan plan
    cdef uint64_t key = 0
    cdef size_t step
    cdef int* readers
    cdef Py_ssize_t i
    # No hash tells predicates apart, so here the order of use saves tests.
    for i in range(CHAIN_LENGTH):
        readers = fs_begin_read()
        tried[i] = <RuleData*>fs_load(&cache.chain.rules[i])
        if tried[i] != NULL and not has_predicate(tried[i]):
            tried[i] = NULL
        rule = claim(tried[i], readers)
        if rule is not None and serves(rule, weak_signature, args, nargs, kwnames):
            return rule
    i = 0
    while True:
        readers = fs_begin_read()
        table = <RuleTable*>fs_load(&cache.table)
        if i >= table.plans_end - table.plans:
            return claim(NULL, readers)
        plan = table.plans[i]
        fs_end_read(readers)
        i += 1
        if not hash_call(&key, &plan, args, nargs, kwnames):
            continue
        step = 0
        while True:
            readers = fs_begin_read()
            rule = claim(next_with_key(<RuleTable*>fs_load(&cache.table), key, &step), readers)
            if rule is None:
                break
            if rule.data not in (tried[0], tried[1], tried[2], tried[3]):
                if serves(rule, weak_signature, args, nargs, kwnames):
                    return rule


cdef inline bint serves(
    BoundRule rule, object weak_signature, Arguments args, Py_ssize_t nargs, PyObject* kwnames
) except -1:
    return (
        rule.weak_signature is weak_signature
        and not has_lost_target(rule.data)
        and holds(rule.data, args, nargs, kwnames)
    )


cdef RuleData* evict(CacheData* cache) noexcept:
    """Slots are in no order, so the victim is as good as random, which suits a caller that cycles through too many."""
    cdef RuleTable* table = cache.table
    cdef RuleData** slot
    cdef int spared = min(CHAIN_LENGTH, table.count - 1)
    while True:
        table.hand += 0x9E3779B1U
        slot = &table.slots[table.hand & table.mask]
        if is_rule(slot[0]) and rank_of(&cache.chain, slot[0]) >= spared:
            return bury(table, slot)


cdef void note_waste(RuleCache cache, const char* reason) noexcept:
    cache.data.churn = min(cache.data.churn + 1, 4 * UNSTABLE_CHURN)
    cache.last_waste = reason


cdef bint is_more_general(RuleData* rule, CacheData* cache) noexcept:
    cdef int* readers = fs_begin_read()
    cdef RuleTable* table = <RuleTable*>fs_load(&cache.table)
    cdef bint is_so = table.plans != table.plans_end and specificity(&rule.plan) < specificity(table.plans)
    fs_end_read(readers)
    return is_so


cdef void note_short_lives(RuleCache cache, RuleData* newcomer, Py_ssize_t ended) noexcept:
    """Shapes, functions and instances cost far less to make than to bind for, unlike classes."""
    cdef double now = monotonic()
    if newcomer.plan.forms | newcomer.plan.identities and ended >= FEWEST_SHORT_LIVES:
        if (now - cache.rebuilt_at) * SHORT_LIVES_A_SECOND < ended:
            cache.data.churn = 4 * UNSTABLE_CHURN
            cache.last_waste = "its rules are for shapes, functions or objects that are soon gone"
    cache.rebuilt_at = now


cdef void publish(RuleCache cache, RuleData* rule, uint64_t epoch) noexcept:
    """Keeps the rule, unless a cache was cleared since `epoch`. Two threads that miss together may each add one."""
    cdef CacheData* data = &cache.data
    cdef RuleTable* retired = NULL
    cdef RuleTable* rebuilt
    cdef RuleData* displaced = NULL
    fs_begin_write()
    if cache.maxsize and cache.binder.epoch == epoch and not contains_rule(data.table, rule):
        displaced = bury_predecessor(data.table, rule.hash)
        if displaced != NULL:
            note_waste(cache, "a rule ended, because its class changed, an assumption failed or its target died")
        elif data.table.count >= cache.maxsize:
            displaced = evict(data)
            if not has_ended(displaced):
                cache.evictions += 1
                note_waste(cache, "the site is full, so each new rule evicts another")
        if not has_room_for(data.table, rule) or displaced == NULL and gains_from_rebuilding(data.table, rule):
            rebuilt = rebuilt_for(data.table, rule)
            if rebuilt != NULL:
                note_short_lives(cache, rule, data.table.count - rebuilt.count)
                retired = data.table
                fs_store(&data.table, rebuilt)
        prune_chain(&data.chain, data.table)
        if has_room_for(data.table, rule):
            add_rule(data.table, rule)
            count_sample(&data.chain, data.table, rule)
    if displaced == NULL and retired == NULL:
        fs_end_reorder()
        return
    fs_end_write()
    if displaced != NULL:
        decref(displaced.owner)
    if retired != NULL:
        release_table(retired)


cdef list rules_in(RuleCache cache):
    cdef list rules = []
    cdef size_t i = 0
    cdef int* readers
    cdef RuleTable* table
    cdef RuleData* slot
    while cache is not None:
        readers = fs_begin_read()
        table = <RuleTable*>fs_load(&cache.data.table)
        if i > table.mask:
            fs_end_read(readers)
            break
        slot = <RuleData*>fs_load(&table.slots[i])
        rule = claim(slot if is_rule(slot) else NULL, readers)
        if rule is not None:
            rules.append(rule)
        i += 1
    return rules
