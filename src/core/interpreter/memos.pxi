# Memos: the rules of an instruction that reads, writes or calls, each for one class in one state.
#
# A memo is keyed by a version tag, and borrows what that tag proves alive. An instruction keeps its memos in a hash
# table, so its cost is the same with one class or a thousand. A free-threaded build has none.

cdef enum MemoKind:
    MEMO_NONE
    MEMO_GENERAL        # there is no short way
    MEMO_SLOT           # the word at `offset`
    MEMO_PROPERTY
    MEMO_MODULE         # an item of its dict, with `offset` as the hint
    MEMO_CLASS          # the operand is a class, and has a memo of its own
    MEMO_CONSTRUCTOR    # a class whose `__init__` is compiled
    MEMO_CALLEE         # these two are only for the native tier to read
    MEMO_ITERATOR
    # Those of a site.
    MEMO_BY_FORM        # the memo depends on the operand's `form`
    MEMO_GET_FIELD      # the value at `offset` of a shaped object
    MEMO_SET_FIELD
    MEMO_ADD_FIELD      # and `value` is the shape that it gets
    MEMO_CALL           # of the compiled `value`, with the arguments from `offset` on
    MEMO_CALL_FIRST
    MEMO_TRUTH          # gives `offset` as a bool
    MEMO_FIRST_ARGUMENT
    MEMO_CONSTRUCT      # `value` is that primitive, and `offset` says whether it has a function
    MEMO_NEGATE         # of an int or a float
    MEMO_SAME           # whether `args[0] is args[1]` equals `offset`
    # From here on, an attribute of the instance comes first. `offset` is its index, or -1 if no instance had it.
    MEMO_ATTRIBUTE
    MEMO_CONSTANT
    MEMO_METHOD
    MEMO_CLASS_METHOD
    MEMO_STATIC_METHOD

cdef tuple MEMO_KIND_NAMES = (
    "none", "general", "slot", "property", "module", "class", "constructor", "callee", "iterator", "by_form",
    "get_field", "set_field", "add_field", "call", "call_first", "truth", "first_argument", "construct", "negate",
    "same", "attribute", "constant", "method", "class_method", "static_method",
)

cdef enum:
    MOST_MEMOS = 4096
    MOST_MEMOS_IN_ORDER = 4
    LONGEST_BACKOFF = 7
    # Values of Memo.key_count.
    HAS_NO_ATTRIBUTES = -1
    HAS_DICT = -2

cdef extern from *:
    # In a key: the tag is that of the operand itself, which is a class.
    const uint64_t OF_CLASS "(UINT64_C(1) << 32)"

cdef extern from "Python.h":
    PyObject* new_weak_reference "PyWeakref_NewRef"(PyObject*, PyObject* callback)
    void* allocate_zeroed "PyMem_Calloc"(size_t count, size_t size)

cdef struct Memo:
    uint64_t key      # zero in an empty place
    uint8_t kind
    uint8_t size      # of an instance, in words
    uint8_t form      # a SiteForm
    signed char key_count   # how many names the instances had between them
    int32_t offset
    PyObject* value   # the class's member
    PyObject* owner   # a weak reference to the class, or to the callee, shape or code
    PyObject* target  # in a site, a weak reference to `value`

cdef struct MemoTable:
    uint32_t mask
    uint32_t count
    uint32_t alike[<int>MOST_MEMOS_IN_ORDER]  # the tags of a few memos that all say the same; or else zeros
    Memo entries[1]   # at most half are in use

cdef MemoTable NO_MEMOS


cdef inline Memo* find_memo(MemoTable* table, uint64_t key) noexcept:
    """An empty memo if there is none."""
    cdef Memo* memo = table.entries
    # Two are tried in order: the processor then guesses the branch, where it would have to wait for an index.
    if likely(table.mask < 2 * MOST_MEMOS_IN_ORDER):
        if table.count > 2:
            memo += (memo[1].key == key) + 2 * (memo[2].key == key) + 3 * (memo[3].key == key) & -(key != 0)
        while memo.key != key and likely(memo.key != 0):
            memo += 1
        return memo
    cdef uint32_t index = <uint32_t>(key + (key >> 32)) & table.mask
    while unlikely(table.entries[index].key != key) and table.entries[index].key != 0:
        index = (index + 1) & table.mask
    return &table.entries[index]


# An instruction on members or items has no list of operands. In its place is the table, or the handler's one memo.

cdef inline MemoTable* memos_of(Instruction* pc) noexcept:
    return <MemoTable*>pc.listed


cdef inline Memo* only_memo(Instruction* pc) noexcept:
    return <Memo*>pc.listed


cdef inline bint is_time_to_learn(Instruction* pc) noexcept:
    if pc.searches:
        pc.searches -= 1
        return False
    return layouts_are_known


cdef inline void back_off(Instruction* pc) noexcept:
    """After a search that only replaced a memo, so that a class that keeps changing costs little."""
    pc.searches = (1 << pc.detail) - 1
    pc.detail = min(pc.detail + 1, LONGEST_BACKOFF)


cdef inline bint is_current(Memo* memo) noexcept:
    if memo.key == 0:
        return False
    cdef PyObject* owner = fs_referent(memo.owner)
    cdef bint holds = owner != NULL
    if holds and is_owned_by_class(memo):
        holds = fs_tag(<PyTypeObject*>owner) == <uint32_t>memo.key
    xdecref(owner)
    return holds and (memo.target == NULL or has_target(memo))


cdef inline bint is_owned_by_class(Memo* memo) noexcept:
    return memo.kind == MEMO_BY_FORM or memo.kind != MEMO_CALLEE and memo.form in (FORM_NONE, FORM_SECOND_CLASS)


cdef inline bint is_of_site(Memo* memo) noexcept:
    return MEMO_BY_FORM <= memo.kind < MEMO_ATTRIBUTE


cdef inline void release_memo(Memo* memo) noexcept:
    xdecref(memo.owner)
    xdecref(memo.target)


cdef Memo* remember(Place* place, Instruction* pc, Memo memo, PyObject* owner) noexcept:
    """Adds a memo if it still holds. The table may move, so the caller must point the instruction at it again."""
    memo.owner = new_weak_reference(owner, NULL)
    if memo.owner != NULL and is_of_site(&memo) and memo.value != NULL:
        memo.target = new_weak_reference(memo.value, NULL)
    if pending_error() != NULL:
        clear_error()
        release_memo(&memo)
        return NULL
    # From here on no other code can run, but some may have, and have given the instruction a handler.
    cdef Row* row = &OPERATION_ROWS[pc.row]
    if row.learner == learn_member or row.helper == <void*>do_site or pc.handler == DO_SUBSCRIPT:
        pc.handler = DO_HELPER
    cdef Memo* entry = find_memo(place.memos, memo.key)
    if not is_current(&memo) or entry.key == 0 and not make_room_for_memo(place, pc):
        release_memo(&memo)
        back_off(pc)
        return NULL
    entry = find_memo(place.memos, memo.key)
    if entry.key == 0:
        place.memos.count += 1
    else:
        release_memo(entry)
        back_off(pc)
    entry[0] = memo
    note_if_alike(place.memos)
    return entry


cdef void note_if_alike(MemoTable* table) noexcept:
    """The classes of one family mostly keep a member in one place, and then it does not matter which has come."""
    cdef Memo* first = table.entries
    cdef Memo* memo
    cdef uint32_t i
    table.alike[0] = 0
    if table.mask >= 2 * MOST_MEMOS_IN_ORDER or first.kind != MEMO_SLOT and first.kind < MEMO_ATTRIBUTE:
        return
    for i in range(table.count):
        memo = first + i
        if memo.kind != first.kind or memo.size != first.size or memo.offset != first.offset or memo.key >> 32:
            return
        if memo.value != first.value or memo.offset < 0 and memo.key_count != first.key_count:
            return
    for i in range(<int>MOST_MEMOS_IN_ORDER):
        table.alike[i] = <uint32_t>first[i % table.count].key


cdef bint make_room_for_memo(Place* place, Instruction* pc) noexcept:
    cdef MemoTable* old = place.memos
    cdef uint32_t i, kept = 0, size = 2
    if 2 * old.count < old.mask:
        return True
    for i in range(old.mask + 1):
        kept += is_current(&old.entries[i])
    if kept >= MOST_MEMOS:
        kept = 0
    if kept < old.count:
        back_off(pc)
    # With room to spare, or a table that is full of live classes would be rebuilt for each one that dies.
    while size < 2 + 2 * kept + (kept if kept > MOST_MEMOS_IN_ORDER else 0):
        size *= 2
    cdef MemoTable* table = <MemoTable*>allocate_zeroed(1, sizeof(MemoTable) + (size - 1) * sizeof(Memo))
    if table == NULL:
        return False
    table.mask, table.count, place.memos = size - 1, kept, table
    for i in range(old.mask + 1):
        if kept and is_current(&old.entries[i]):
            find_memo(table, old.entries[i].key)[0] = old.entries[i]
            old.entries[i].owner = old.entries[i].target = NULL
    free_memos(old)
    return True


cdef void free_memos(MemoTable* table) noexcept:
    cdef uint32_t i
    if table != &NO_MEMOS:
        for i in range(table.mask + 1):
            release_memo(&table.entries[i])
        PyMem_Free(table)


cdef list describe_memos(Place* place):
    cdef uint32_t i = 0
    cdef Memo memo
    described = []
    # Making a tuple can run a finalizer, and that can move the table.
    while i <= place.memos.mask:
        memo, i = place.memos.entries[i], i + 1
        if not is_current(&memo) or memo.kind == MEMO_BY_FORM:
            continue
        if memo.kind == MEMO_CONSTANT or memo.value == NULL or is_of_site(&memo) or fs_is_still_tracked(memo.value):
            owner, value = referent_or_none(memo.owner), None if memo.value == NULL else <object>memo.value
            described.append((
                MEMO_KIND_NAMES[memo.kind], owner, <uint32_t>memo.key, memo.offset, value, memo.key_count,
                memo.key >> 32 == 1 and not is_of_site(&memo), FORM_NAMES[memo.form], memo.key >> 32,
            ))
    return described
