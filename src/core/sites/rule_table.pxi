# The hash table behind L1 and L2: open addressing, at most a quarter full, so that a probe seldom takes two steps.
#
# Readers take no lock. A writer fills and buries slots in place, and for anything else builds a new table.
# Nothing here runs Python code, but for `release_table`.

cdef struct RuleTable:
    RuleTable* next_retired
    Py_ssize_t count, used  # `used` includes the buried slots.
    size_t hand  # Where the search for a victim goes on.
    KeyPlan* plans  # The most specific first, so that a general rule does not hide the others.
    KeyPlan* plans_end
    size_t mask
    RuleData* slots[1]

cdef RuleTable NO_RULES
cdef RuleData BURIED
BURIED.nargs = -1


cdef inline bint is_rule(RuleData* slot) noexcept:
    return slot != NULL and slot != &BURIED


cdef inline RuleData** slot_at(RuleTable* table, uint64_t key, size_t step) noexcept:
    # The stride depends on the key, so that many rules with one key do not lengthen the probes of the rest.
    return &table.slots[((key >> 40) + step * ((key >> 20) | 1)) & table.mask]


cdef inline RuleData* probe(RuleTable* table, Arguments args, Py_ssize_t nargs, PyObject* kwnames) noexcept:
    """A rule that plainly holds, borrowed, or NULL."""
    cdef KeyPlan* plan = table.plans
    cdef uint64_t key
    cdef size_t step
    cdef RuleData* rule
    while plan != table.plans_end:
        if plan.span <= count_arguments(nargs, kwnames):
            key = hash_plainly(plan, hash_shape(nargs, kwnames), args)
            step = 0
            while True:
                rule = <RuleData*>fs_load(slot_at(table, key, step))
                if rule == NULL:
                    break
                if likely(rule.hash == key) and plainly_holds(rule, args, nargs, kwnames):
                    return rule
                step += 1
        plan += 1
    return NULL


cdef RuleData* next_with_key(RuleTable* table, uint64_t key, size_t* step) noexcept:
    cdef RuleData* rule
    while step[0] <= table.mask:
        rule = <RuleData*>fs_load(slot_at(table, key, step[0]))
        step[0] += 1
        if rule == NULL or rule.hash == key and rule != &BURIED:
            return rule
    return NULL


cdef bint contains_rule(RuleTable* table, RuleData* wanted) noexcept:
    cdef size_t step = 0
    cdef RuleData* rule = next_with_key(table, wanted.hash, &step)
    while rule != NULL and rule != wanted:
        rule = next_with_key(table, wanted.hash, &step)
    return rule != NULL


cdef bint has_plan(KeyPlan* plan, KeyPlan* end, KeyPlan* wanted) noexcept:
    while plan != end and not is_same_plan(plan, wanted):
        plan += 1
    return plan != end


cdef bint has_room_for(RuleTable* table, RuleData* rule) noexcept:
    return 4 * <size_t>table.used < table.mask and has_plan(table.plans, table.plans_end, &rule.plan)


cdef void add_rule(RuleTable* table, RuleData* rule) noexcept:
    cdef size_t step = 0
    while is_rule(slot_at(table, rule.hash, step)[0]):
        step += 1
    cdef RuleData** slot = slot_at(table, rule.hash, step)
    table.count += 1
    table.used += slot[0] == NULL
    incref(rule.owner)
    fs_store(slot, rule)


cdef RuleData* bury(RuleTable* table, RuleData** slot) noexcept:
    """Hands the table's reference to the caller."""
    cdef RuleData* rule = slot[0]
    table.count -= 1
    fs_store(slot, &BURIED)
    return rule


cdef RuleData* bury_predecessor(RuleTable* table, uint64_t key) noexcept:
    """Takes out an ended rule with this key, if there is one."""
    cdef size_t step = 0
    cdef RuleData* rule = next_with_key(table, key, &step)
    while rule != NULL and not has_ended(rule):
        rule = next_with_key(table, key, &step)
    return NULL if rule == NULL else bury(table, slot_at(table, key, step - 1))


cdef void add_plan(RuleTable* table, KeyPlan* new) noexcept:
    cdef KeyPlan* place = table.plans_end
    if not has_plan(table.plans, table.plans_end, new):
        table.plans_end += 1
        while place != table.plans and specificity(place - 1) < specificity(new):
            place[0] = (place - 1)[0]
            place -= 1
        place[0] = new[0]


cdef RuleTable* rebuilt_for(RuleTable* old, RuleData* newcomer) noexcept:
    """A table of the rules that have not ended, with room for more. NULL if memory is short."""
    cdef size_t size = 4, living = 0, i
    for i in range(old.mask + 1):
        living += is_rule(old.slots[i]) and not has_ended(old.slots[i])
    while size < 5 * living + 3:
        size *= 2
    cdef size_t plans_offset = sizeof(RuleTable) + (size - 1) * sizeof(RuleData*)
    cdef RuleTable* table = <RuleTable*>calloc(1, plans_offset + (old.plans_end - old.plans + 1) * sizeof(KeyPlan))
    if table == NULL:
        return NULL
    table.mask, table.hand = size - 1, old.hand
    table.plans = table.plans_end = <KeyPlan*>(<char*>table + plans_offset)
    add_plan(table, &newcomer.plan)
    for i in range(old.mask + 1):
        if is_rule(old.slots[i]) and <size_t>table.count < living and not has_ended(old.slots[i]):
            add_plan(table, &old.slots[i].plan)
            add_rule(table, old.slots[i])
    return table


cdef void release_table(RuleTable* table) noexcept:
    """For a table that no reader can reach. Finalizers may run."""
    cdef size_t i
    if table != &NO_RULES:
        for i in range(table.mask + 1):
            if is_rule(table.slots[i]):
                decref(table.slots[i].owner)
        free(table)
