# A dynamic node whose binder has a shortcut is an ordinary instruction. It falls back to a call site of that binder
# for an operand that answers for itself, and for every unusual case once the binder has withdrawn its trust.

cdef enum:
    PLAIN_TAG_MASK = 1023

cdef str META_OBJECT_NAME = "__meta_object__"
# The version tags of classes that were found to have no `__meta_object__`. Zero, which is no tag, must not be found.
cdef uint32_t[PLAIN_TAG_MASK + 1] PLAIN_TAGS
cdef uint32_t[PLAIN_TAG_MASK + 1] ANSWERING_TAGS  # And of those that have one.
PLAIN_TAGS[0] = ANSWERING_TAGS[0] = 1


cdef inline bint is_known_plain(PyTypeObject* cls) noexcept:
    cdef uint32_t tag = fs_raw_tag(cls)
    return PLAIN_TAGS[tag & PLAIN_TAG_MASK] == tag


cdef inline bint is_plain_class(PyTypeObject* cls) noexcept:
    if likely(is_known_plain(cls)):
        return True
    cdef uint32_t tag = fs_assign_tag(cls, META_OBJECT_NAME)
    cdef PyObject* member = class_member(cls, <PyObject*>META_OBJECT_NAME)
    cdef bint is_plain = member == NULL or member == NONE_OBJECT
    if tag != 0 and is_plain:
        PLAIN_TAGS[tag & PLAIN_TAG_MASK] = tag
    elif tag != 0:
        ANSWERING_TAGS[tag & PLAIN_TAG_MASK] = tag
    return is_plain


cdef inline bint answers_for_itself(Frame* frame, int32_t offset) noexcept:
    cdef Word word = word_at(frame, offset)[0]
    return is_pointer(word) and not is_plain_class(type_of(pointer_in(word)))


cdef inline bint has_fallback(Frame* frame) noexcept:
    return place_of(frame).fallback >= 0


cdef inline bint distrusts(Frame* frame, Instruction* pc) noexcept:
    """Whether the instruction is a shortcut whose binder wants to see every unusual case."""
    if likely(not some_binder_distrusts):
        return False
    cdef int number = frame.body.places[pc - frame.body.start].fallback
    return number >= 0 and not (<Binder>(<Code>frame.body.code).binders[number]).is_trusting


cdef inline bint must_fall_back(Frame* frame, Instruction* pc, Row* row) noexcept:
    if answers_for_itself(frame, pc.c if row.helper == <void*>do_load_method else pc.b):
        return True
    if row.is_operator and answers_for_itself(frame, pc.c):
        return True
    if row.helper == <void*>do_call and is_pointer(word_at(frame, pc.b)[0]) and is_callable(object_in(frame, pc.b)):
        return False
    return distrusts(frame, pc)


cdef inline object fallback_site(Frame* frame):
    cdef Place* place = place_of(frame)
    if unlikely(fs_load(&place.site) == NULL):
        code = <Code>frame.body.code
        site = code.fallback_sites.setdefault(place.fallback, CallSite(code.binders[place.fallback]))
        fs_store(&place.site, <PyObject*>site)
    return <object>place.site


cdef inline bint has_answered_before(Frame* frame, Instruction* pc, Row* row) noexcept:
    """Whether the instruction has a site, and the class of its first operand is known to need that."""
    if likely(fs_load(&place_of(frame).site) == NULL):
        return False  # and its operand may not be a register at all
    cdef Word word = word_at(frame, pc.c if row.helper == <void*>do_load_method else pc.b)[0]
    if not is_pointer(word):
        return False
    cdef uint32_t tag = fs_raw_tag(type_of(pointer_in(word)))
    return ANSWERING_TAGS[tag & PLAIN_TAG_MASK] == tag


cdef Instruction* call_through_site(
    Machine* machine, Frame* frame, Instruction* pc, PyObject** args, Py_ssize_t count
) except NULL:
    cdef PyObject* names
    read_keyword_names(frame, pc.c, &names, &count)
    site = fallback_site(frame)
    cdef PyObject* result = call_with_receiver(<PyObject*>site, object_at(frame, pc.b), args, count, names)
    if result != NULL:
        drop_listed(frame, pc)
    return finish(frame, pc, result)


cdef Instruction* fall_back(Machine* machine, Frame* frame, Instruction* pc, Row* row) except NULL:
    """Gives the site the operands of the instruction, less the name of a member, which its binder knows."""
    if row.helper == <void*>do_call:
        return with_listed(machine, frame, pc, 0, call_through_site)
    site = fallback_site(frame)
    if row.helper == <void*>do_load_method:
        return finish_loading_method(frame, pc, new_ref(<PyObject*>site), object_at(frame, pc.c))
    first = <object>object_at(frame, pc.b)
    if row.helper == <void*>do_call_splat:
        result = site(first, *<object>object_at(frame, pc.c), **<object>object_at(frame, pc.d))
    elif row.inputs == 1 or row.inputs == 2 and row.names_member:
        result = site(first)
    elif row.inputs == 2 or row.names_member:
        result = site(first, <object>object_at(frame, pc.d if row.names_member else pc.c))
    else:
        result = site(first, <object>object_at(frame, pc.c), <object>object_at(frame, pc.d))
    if row.operands[0] == c'O':
        return finish_with(frame, pc, result)
    cdef bint jumps = row.operands[0] == c'L' and bool(result) == (row.handler == DO_JUMP_IF)
    drop_operands(frame, pc)
    return jump_target(pc) if jumps else pc + 1
