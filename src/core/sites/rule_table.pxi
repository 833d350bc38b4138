# The hash table behind L1 and L2: open addressing, at most a quarter full, so that a probe seldom takes two steps.
#
# Readers take no lock. A writer fills and buries slots in place, and for anything else builds a new table.
# Nothing here runs Python code, but for `release_table`.

cdef enum:
    SMALL_TABLE = 32
    CLASS_SHIFT = 10  # A class takes more than 2**10 bytes, so this suits classes that are yet to come.
    SHIFTS_TRIED = 20


cdef struct RuleTable:
    RuleTable* next_retired
    Py_ssize_t count, used  # `used` includes the buried slots.
    Py_ssize_t added, clashes  # Since the table was built: rules, and those whose first slot another key had.
    size_t hand  # Where the search for a victim goes on.
    KeyPlan* plans  # The most specific first, so that a general rule does not hide the others.
    KeyPlan* plans_end
    uint32_t simple_types  # The first plan's, if it has nothing else and they are within FIRST_POSITIONS.
    size_t mask
    int shift  # Which bits of a key choose its first slot.
    RuleData* slots[1]

cdef RuleTable NO_RULES
cdef RuleData BURIED
BURIED.nargs = BURIED.simple_nargs = -1


cdef inline bint is_rule(RuleData* slot) noexcept:
    return slot != NULL and slot != &BURIED


cdef inline RuleData** slot_at(RuleTable* table, uint64_t key, size_t step) noexcept:
    # The stride depends on the key, so that many rules with one key do not lengthen the probes of the rest.
    return &table.slots[((key >> table.shift) + step * (mix(0, key) | 1)) & table.mask]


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


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline RuleData* likeliest_rule(RuleTable* table, uint32_t types, Arguments args, Py_ssize_t nargs) noexcept:
    """What the first step of `probe` would find, where `types` is the table's `simple_types`. It may be buried."""
    if unlikely(nargs < 5 and types >> nargs):
        return NULL
    return <RuleData*>fs_load(slot_at(table, hash_shape(nargs, NULL) + hash_first_types(types, args), 0))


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


cdef inline bint would_clash(RuleTable* table, RuleData* rule) noexcept:
    cdef RuleData* holder = slot_at(table, rule.hash, 0)[0]
    return holder != NULL and holder.hash != rule.hash


cdef bint gains_from_rebuilding(RuleTable* table, RuleData* newcomer) noexcept:
    """Each second probe is a mispredicted branch, which costs more than the rest of a hit."""
    if table.count < SMALL_TABLE:
        return would_clash(table, newcomer)
    return 32 * table.clashes > table.count and 4 * table.added > table.count


cdef void add_rule(RuleTable* table, RuleData* rule) noexcept:
    cdef size_t step = 0
    table.added += 1
    table.clashes += would_clash(table, rule)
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


cdef void choose_shift(RuleTable* table, RuleData** rules, size_t count) noexcept:
    """Classes are often evenly spaced in memory, and then some bits of their keys spread them perfectly."""
    cdef int best = CLASS_SHIFT, shift, turn
    cdef size_t fewest = count, clashes, i
    for turn in range(SHIFTS_TRIED):
        shift = (CLASS_SHIFT - turn + SHIFTS_TRIED) % SHIFTS_TRIED
        table.shift, clashes = shift, 0
        for i in range(count):
            clashes += would_clash(table, rules[i])
            slot_at(table, rules[i].hash, 0)[0] = rules[i]
        for i in range(count):
            slot_at(table, rules[i].hash, 0)[0] = NULL
        if clashes < fewest:
            best, fewest = shift, clashes
        if clashes == 0:
            break
    table.shift = best


cdef RuleTable* rebuilt_for(RuleTable* old, RuleData* newcomer) noexcept:
    """A table of the rules that have not ended, with room for more. NULL if memory is short."""
    cdef size_t count = 1, i
    cdef RuleData** rules = <RuleData**>calloc(old.count + 1, sizeof(RuleData*))
    if rules == NULL:
        return NULL
    rules[0] = newcomer
    for i in range(old.mask + 1):
        if is_rule(old.slots[i]) and not has_ended(old.slots[i]):
            rules[count] = old.slots[i]
            count += 1
    cdef RuleTable* table = new_table(rules, count, old.plans_end - old.plans + 1)
    if table != NULL:
        for i in range(1, count):
            add_rule(table, rules[i])
        table.added = table.clashes = 0
        table.hand = old.hand
    free(rules)
    return table


cdef RuleTable* new_table(RuleData** rules, size_t count, size_t most_plans) noexcept:
    """An empty table that suits these rules."""
    cdef size_t size = 4, i
    while size < 5 * count - 1:
        size *= 2
    cdef size_t plans_offset = sizeof(RuleTable) + (size - 1) * sizeof(RuleData*)
    cdef RuleTable* table = <RuleTable*>calloc(1, plans_offset + most_plans * sizeof(KeyPlan))
    if table == NULL:
        return NULL
    table.mask = size - 1
    table.plans = table.plans_end = <KeyPlan*>(<char*>table + plans_offset)
    for i in range(count):
        add_plan(table, &rules[i].plan)
    choose_shift(table, rules, count)
    cdef KeyPlan* first = table.plans
    if not first.identities | first.forms | first.atoms | first.values and first.types <= FIRST_POSITIONS:
        table.simple_types = first.types
    return table


cdef void release_table(RuleTable* table) noexcept:
    """For a table that no reader can reach. Finalizers may run."""
    cdef size_t i
    if table != &NO_RULES:
        for i in range(table.mask + 1):
            if is_rule(table.slots[i]):
                decref(table.slots[i].owner)
        free(table)
