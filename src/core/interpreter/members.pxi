# Reading and writing members by an instruction's memos. Whatever here gives False or NULL has had no effect.

cdef inline Memo* matching_memo(Instruction* pc, Word owner) noexcept:
    """For a handler that has one memo."""
    cdef Memo* memo = only_memo(pc)
    return memo if likely(is_pointer(owner) and fs_raw_tag(type_of(pointer_in(owner))) == <uint32_t>memo.key) else NULL


cdef inline Memo* memo_for(Instruction* pc, Word owner) noexcept:
    """For a handler that has the table. An empty memo if there is none."""
    if unlikely(not is_pointer(owner)):
        return &NO_MEMOS.entries[0]
    cdef MemoTable* table = memos_of(pc)
    cdef uint32_t tag = fs_raw_tag(type_of(pointer_in(owner)))
    cdef uint32_t* alike = table.alike
    # A sum has no branch on which class it is, to be guessed wrong.
    if alike[0] and likely(<int>(tag == alike[0]) + (tag == alike[1]) + (tag == alike[2]) + (tag == alike[3])):
        return table.entries
    return find_memo(table, tag)


cdef inline PyObject* remembered_member(Frame* frame, Instruction* pc, bint in_slot) noexcept:
    """Borrowed."""
    cdef Memo* memo = matching_memo(pc, word_at(frame, pc.b)[0])
    if unlikely(memo == NULL):
        return NULL
    cdef PyObject* owner = object_in(frame, pc.b)
    cdef PyObject** values = <PyObject**>owner if in_slot else fs_values_after(owner, memo.size)
    return values[memo.offset] if likely(values != NULL) else NULL


cdef inline bint has_no_such_value(PyObject* owner, Memo* memo) noexcept:
    """For a name that no instance had."""
    return memo.key_count == HAS_NO_ATTRIBUTES or (
        fs_values_after(owner, memo.size) != NULL and fs_key_count(type_of(owner)) == memo.key_count
    )


cdef inline bint find_own_attribute(PyObject* owner, Memo* memo, PyObject* name, PyObject** found) noexcept:
    """Whether it is known what the instance itself has, which may be NULL."""
    found[0] = NULL
    if memo.key_count == HAS_NO_ATTRIBUTES:
        return True
    cdef PyObject** values = NULL if memo.key_count == HAS_DICT else fs_values_after(owner, memo.size)
    if likely(values != NULL):
        if memo.offset < 0:
            return fs_key_count(type_of(owner)) == memo.key_count
        found[0] = values[memo.offset]
        return True
    cdef PyObject* attributes = fs_instance_dict(owner)
    if attributes != NULL:
        found[0] = fs_plain_dict_item(attributes, name)
    return attributes == NULL or fs_is_plain_dict(attributes)


cdef inline PyObject* read_by_memo(
    Instruction* pc, Memo* memo, PyObject* owner, PyObject* name, PyObject** receiver
) noexcept:
    """Borrowed. If the member is a function that wants a receiver, that is given too."""
    cdef PyObject* found
    cdef PyObject** place
    cdef PyObject* cls = <PyObject*>type_of(owner) if memo.kind != MEMO_NONE else NULL
    if likely(memo.kind >= MEMO_ATTRIBUTE):
        if unlikely(not find_own_attribute(owner, memo, name, &found)):
            return NULL
        if found != NULL:
            return found
        if memo.kind == MEMO_METHOD:
            receiver[0] = owner
    elif memo.kind == MEMO_SLOT:
        return (<PyObject**>owner)[memo.offset]
    elif memo.kind == MEMO_MODULE and fs_instance_dict(owner) != NULL:
        place = fs_follow_hint(fs_instance_dict(owner), name, memo.offset)
        return fs_plain_dict_item(fs_instance_dict(owner), name) if place == NULL else place[0]
    elif memo.kind == MEMO_CLASS:
        cls, memo = owner, find_memo(memos_of(pc), fs_raw_tag(<PyTypeObject*>owner) | OF_CLASS)
    else:
        return NULL
    return member_of_class(memo, cls, receiver)


cdef inline PyObject* member_of_class(Memo* memo, PyObject* cls, PyObject** receiver) noexcept:
    if memo.kind == MEMO_CONSTANT:
        return constant_in(memo)
    if memo.value == NULL or not fs_is_still_tracked(memo.value):
        return NULL
    if likely(memo.kind == MEMO_METHOD):
        return memo.value
    cdef PyObject* function = fs_wrapped_function(memo.value)
    if function == NULL or not (is_compiled(function) or is_function(function)):
        return NULL
    if memo.kind == MEMO_CLASS_METHOD:
        receiver[0] = cls
    return function


cdef inline PyObject* find_value(Frame* frame, Instruction* pc, Memo* memo) noexcept:
    """What a `getattr` gives, unless that is a new bound method."""
    cdef PyObject* receiver = NULL
    cdef PyObject* member = read_by_memo(pc, memo, object_in(frame, pc.b), object_in(frame, pc.c), &receiver)
    return member if receiver == NULL else NULL


cdef inline Frame* enter_getter(Machine* machine, Frame* frame, Instruction* pc, Memo* memo) noexcept:
    if memo.kind != MEMO_PROPERTY or not fs_is_still_tracked(memo.value) or fs_wrapped_function(memo.value) == NULL:
        return NULL
    return enter_with_receiver(machine, frame, pc, fs_wrapped_function(memo.value), object_in(frame, pc.b), NULL, 0)


cdef inline PyObject* known_method(Frame* frame, Instruction* pc) noexcept:
    """Borrowed. It takes the owner as its receiver."""
    cdef Word word = word_at(frame, pc.c)[0]
    cdef Memo* memo
    if pc.handler == DO_LOAD_METHOD:
        memo = matching_memo(pc, word)
    else:
        memo = memo_for(pc, word)
        if memo.kind != MEMO_METHOD or memo.offset >= 0 or memo.key_count == HAS_DICT:
            return NULL
    if unlikely(memo == NULL or not has_no_such_value(pointer_in(word), memo) or not fs_is_still_tracked(memo.value)):
        return NULL
    return memo.value


cdef inline Frame* enter_method(Machine* machine, Frame* frame, Instruction* pc, PyObject* method) noexcept:
    """Runs a `load_method` together with the call that comes straight after it."""
    if pc.follower != DO_CALL_METHOD or pc[1].handler != DO_CALL_METHOD:
        return NULL
    return enter_with_receiver(machine, frame, pc + 1, method, object_in(frame, pc.c), pc[1].listed + 1, pc[1].d - 1)


cdef inline bint is_call_of_host_method(Machine* machine, Instruction* pc, PyObject* method) noexcept:
    """Likewise, whether `call_host_method` can run both."""
    if pc.follower != DO_CALL_METHOD or pc[1].handler != DO_CALL_ANY or pc[1].d > MOST_ARGUMENTS_ON_STACK:
        return False
    return (is_function(method) or type_of(method) == &PyMethodDescr_Type) and not needs_attention(machine)


cdef inline PyObject* known_class_constant(Frame* frame, Instruction* pc) noexcept:
    cdef Word word = word_at(frame, pc.b)[0]
    cdef Memo* memo = only_memo(pc)
    if unlikely(not is_pointer(word) or type_of(pointer_in(word)) != &PyType_Type):
        return NULL
    if unlikely(fs_raw_tag(<PyTypeObject*>pointer_in(word)) != <uint32_t>memo.key):
        return NULL
    return constant_in(memo)


cdef inline PyObject* constant_in(Memo* memo) noexcept:
    # Its own class may have gained a `__get__`.
    return memo.value if likely(class_slots(type_of(memo.value)).tp_descr_get == NULL) else NULL


cdef inline void put_method(Frame* frame, Instruction* pc, PyObject* function) noexcept:
    """With the owner as its receiver."""
    cdef Word receiver = UNSET
    incref(function)
    take_operand(frame, pc.c, pc.consumes & CONSUMES_C, &receiver)
    put_word(word_at(frame, pc.a), word_of(function))
    put_word(word_at(frame, pc.b), receiver)


cdef inline bint load_known_member(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* owner = object_in(frame, pc.c)
    cdef PyObject* receiver = NULL
    cdef PyObject* member = read_by_memo(pc, memo_for(pc, word_of(owner)), owner, object_in(frame, pc.d), &receiver)
    if unlikely(member == NULL):
        return False
    finish_loading_method(frame, pc, new_ref(member), receiver)
    return True


cdef Instruction* finish_loading_method(Frame* frame, Instruction* pc, PyObject* method, PyObject* receiver) noexcept:
    """Steals the method, which is NULL after an error. The receiver is NULL if the method has no need of one."""
    if method == NULL:
        return NULL
    cdef Word first = UNSET if receiver == NULL else word_of(new_ref(receiver))
    finish(frame, pc, method)
    put_word(word_at(frame, pc.b), first)
    return pc + 1


cdef inline bint store_slot(Frame* frame, Instruction* pc, Memo* memo) noexcept:
    return store_operand(frame, pc, <PyObject**>object_in(frame, pc.b) + memo.offset)


cdef inline bint store_instance_value(Frame* frame, Instruction* pc, Memo* memo) noexcept:
    cdef PyObject** values = fs_writable_values_after(object_in(frame, pc.b), memo.size)
    if unlikely(values == NULL):
        return False
    if values[memo.offset] != NULL:
        return store_operand(frame, pc, values + memo.offset)
    values[memo.offset] = take_boxed(frame, pc.d, pc.consumes & CONSUMES_D, NULL)
    if unlikely(values[memo.offset] == NULL):
        return False
    fs_note_new_value(values, memo.offset)
    frame.pc = pc
    drop_pair(frame, pc)
    return True


cdef inline bint store_member(Frame* frame, Instruction* pc) noexcept:
    cdef Memo* memo = memo_for(pc, word_at(frame, pc.b)[0])
    if memo.kind == MEMO_ATTRIBUTE:
        return store_instance_value(frame, pc, memo)
    return memo.kind == MEMO_SLOT and store_slot(frame, pc, memo)


cdef Instruction* do_load_method(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef PyObject* receiver = object_at(frame, pc.c)
    cdef PyObject* name = object_at(frame, pc.d)
    cdef PyObject* method = NULL
    if not fs_find_method(receiver, name, &method):
        receiver = NULL
    return finish_loading_method(frame, pc, method, receiver)
