# What a site tells about itself.


@cython.final
cdef class SiteStats:
    """A site's counters. A free-threaded build estimates `hits` from samples."""
    cdef readonly uint64_t hits, shared_hits, binds, evictions
    cdef readonly Py_ssize_t rules
    cdef readonly bint unstable
    cdef readonly str rebind_reason

    @property
    def misses(self):
        return self.shared_hits + self.binds

    def __repr__(self):
        names = ("hits", "shared_hits", "binds", "evictions", "rules", "unstable")
        return "SiteStats(" + ", ".join([f"{name}={getattr(self, name)}" for name in names]) + ")"


cdef SiteStats stats_of(RuleCache cache):
    cdef SiteStats stats = SiteStats.__new__(SiteStats)
    fs_begin_write()
    stats.hits = fs_load_word(&cache.data.hits_granted) - cache.data.countdown
    stats.shared_hits, stats.binds = fs_load_word(&cache.shared_hits), fs_load_word(&cache.binds)
    stats.evictions, stats.rules = cache.evictions, cache.data.table.count
    stats.unstable = cache.data.churn >= UNSTABLE_CHURN
    cdef const char* reason = cache.last_waste
    fs_end_reorder()
    stats.rebind_reason = None if reason == NULL else reason.decode("ascii")
    return stats


class HotRules(tuple):
    """L0, with each rule's share of the recent calls in `shares`. Calling it calls the site."""

    def __call__(self, /, *args, **kwargs):
        return self.site(*args, **kwargs)


cdef object hot_rules(CallSite site):
    cdef RuleChain* live = &cache_of(site).data.chain
    cdef int count, rank
    fs_begin_write()
    cdef RuleChain chain = live[0]
    count = rank_of(&chain, NULL)
    for rank in range(count):
        incref(chain.rules[rank].owner)
    fs_end_reorder()
    try:
        rules = HotRules([<object>chain.rules[rank].owner for rank in range(count)])
    finally:
        for rank in range(count):
            decref(chain.rules[rank].owner)
    rules.shares = tuple([min(1.0, chain.weights[rank] / <double>chain.total) for rank in range(count)])
    rules.site = site
    return rules
