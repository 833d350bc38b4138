# L0: a site's few hottest rules, most used first, ranked from samples of its hits. It borrows them from L1.

cdef enum:
    CHAIN_LENGTH = 4
    SAMPLE_WEIGHT = 1024
    DECAY_BITS = 5  # A sample fades over the next few dozen.


cdef struct RuleChain:
    RuleData* leader  # The first rule if it takes most calls. Otherwise a mispredicted test costs more than a hash.
    uint64_t leader_needs_care  # It is not simple, or its class is being written to and has no current tag.
    RuleData* rules[CHAIN_LENGTH]
    uint16_t weights[CHAIN_LENGTH]
    uint16_t total  # Of all samples, those of rules outside the chain too.


cdef int rank_of(RuleChain* chain, RuleData* rule) noexcept:
    """CHAIN_LENGTH for a rule outside the chain."""
    cdef int rank = 0
    while rank < CHAIN_LENGTH and fs_load(&chain.rules[rank]) != rule:
        rank += 1
    return rank


cdef inline void put_in_chain(RuleChain* chain, int rank, RuleData* rule, uint16_t weight) noexcept:
    fs_store(&chain.rules[rank], rule)
    chain.weights[rank] = weight


cdef void count_sample(RuleChain* chain, RuleTable* table, RuleData* rule) noexcept:
    cdef int rank = rank_of(chain, rule), i
    cdef uint16_t weight = SAMPLE_WEIGHT
    chain.total += SAMPLE_WEIGHT - (chain.total >> DECAY_BITS)
    for i in range(CHAIN_LENGTH):
        chain.weights[i] -= chain.weights[i] >> DECAY_BITS
    if rank < CHAIN_LENGTH:
        weight += chain.weights[rank]
    elif chain.weights[CHAIN_LENGTH - 1] < weight:
        rank -= 1
    if rank < CHAIN_LENGTH:
        while rank > 0 and chain.weights[rank - 1] < weight:
            put_in_chain(chain, rank, chain.rules[rank - 1], chain.weights[rank - 1])
            rank -= 1
        put_in_chain(chain, rank, rule, weight)
    # A general rule in the lead would hide the specific ones.
    cdef bint leads = 4 * chain.weights[0] >= 3 * chain.total and is_same_plan(&chain.rules[0].plan, table.plans)
    fs_store(&chain.leader, chain.rules[0] if leads else NULL)


cdef void prune_chain(RuleChain* chain, RuleTable* table) noexcept:
    """Drops the rules that the table no longer has."""
    cdef int kept = 0, rank
    for rank in range(CHAIN_LENGTH):
        if chain.rules[rank] != NULL and contains_rule(table, chain.rules[rank]):
            put_in_chain(chain, kept, chain.rules[rank], chain.weights[rank])
            kept += 1
        else:
            chain.total -= min(chain.total, chain.weights[rank])
    for rank in range(kept, CHAIN_LENGTH):
        put_in_chain(chain, rank, NULL, 0)
    if chain.leader != chain.rules[0]:
        fs_store(&chain.leader, NULL)
    if kept == 0:
        chain.total = 0
