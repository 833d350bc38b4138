# Finding where a class keeps a member, to make a memo of it.

cdef extern from "Python.h":
    PyTypeObject PyType_Type, PyModule_Type, PyProperty_Type, PyClassMethod_Type, PyStaticMethod_Type
    unsigned long Py_TPFLAGS_METHOD_DESCRIPTOR
    bint is_tracked "PyObject_GC_IsTracked"(PyObject*)


cdef inline bint yields_to_instances(PyObject* member) noexcept:
    """Whether a class's member, or NULL, is not a data descriptor and can never become one."""
    if member == NULL:
        return True
    cdef ClassSlots* slots = class_slots(type_of(member))
    return slots.tp_flags & Py_TPFLAGS_IMMUTABLETYPE and slots.tp_descr_set == NULL


cdef MemoKind kind_of_member(PyObject* member) noexcept:
    if member == NULL:
        return MEMO_ATTRIBUTE
    cdef PyTypeObject* cls = type_of(member)
    cdef ClassSlots* slots = class_slots(cls)
    if slots.tp_descr_get == NULL:
        is_plain_value = not is_collected(cls) and type(<object>member) in (int, float, str, bytes, bool, type(None))
        return MEMO_CONSTANT if FS_MEMBERS_OUTLIVE_TAGS or is_plain_value else MEMO_GENERAL
    if not is_tracked(member) or slots.tp_flags & Py_TPFLAGS_HEAPTYPE:
        return MEMO_GENERAL
    if slots.tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR:
        return MEMO_METHOD
    if cls == &PyClassMethod_Type or cls == &PyStaticMethod_Type:
        return MEMO_CLASS_METHOD if cls == &PyClassMethod_Type else MEMO_STATIC_METHOD
    return MEMO_PROPERTY if cls == &PyProperty_Type else MEMO_GENERAL


cdef Memo new_memo(PyTypeObject* cls, uint64_t space) noexcept:
    cdef uint32_t tag = fs_assign_tag(cls, META_OBJECT_NAME)
    cdef uint8_t size = class_slots(cls).tp_basicsize // sizeof(PyObject*)
    return Memo(tag | space if tag else 0, MEMO_GENERAL, size, FORM_NONE, HAS_NO_ATTRIBUTES, -1, NULL, NULL, NULL)


cdef void search_for_reading(Memo* memo, PyTypeObject* cls, PyObject* owner, PyObject* name) noexcept:
    cdef PyObject* member = class_member(cls, name)
    cdef MemoKind kind = kind_of_member(member)
    if class_slots(cls).tp_getattro == class_slots(&PyType_Type).tp_getattro:
        if yields_to_instances(member):
            memo.kind = MEMO_CLASS
    elif not fs_reads_generically(cls, "__getattribute__"):
        pass
    elif member != NULL and fs_slot_index(cls, member, False):
        memo.kind, memo.offset = MEMO_SLOT, fs_slot_index(cls, member, False)
    elif member == CLASS_DESCRIPTOR:
        memo.kind, memo.value = MEMO_CONSTANT, <PyObject*>cls
    elif kind == MEMO_PROPERTY:
        # An AttributeError in the getter would have to go on to `__getattr__`.
        if class_slots(cls).tp_getattro == slots_of(object).tp_getattro:
            memo.kind, memo.value = kind, member
    elif cls == &PyModule_Type:
        if member == NULL and fs_instance_dict(owner) != NULL:
            memo.kind, memo.offset = MEMO_MODULE, fs_dict_hint(fs_instance_dict(owner), name)
    elif fs_keys_of(cls) != NULL:
        memo.key_count, memo.offset = fs_key_count(cls), fs_instance_value_index(cls, name)
        if kind != MEMO_GENERAL and (memo.offset < 0 or yields_to_instances(member)):
            memo.kind, memo.value = kind, member
        elif yields_to_instances(member):
            memo.kind = MEMO_ATTRIBUTE
    elif not fs_has_instance_attributes(cls) or fs_has_findable_dict(cls) and yields_to_instances(member):
        memo.key_count = HAS_DICT if fs_has_instance_attributes(cls) else HAS_NO_ATTRIBUTES
        if kind != MEMO_GENERAL:
            memo.kind, memo.value = kind, member


cdef void search_for_writing(Memo* memo, PyTypeObject* cls, PyObject* name) noexcept:
    cdef PyObject* member = class_member(cls, name)
    if class_slots(cls).tp_setattro != slots_of(object).tp_setattro:
        return
    if member != NULL and fs_slot_index(cls, member, True):
        memo.kind, memo.offset = MEMO_SLOT, fs_slot_index(cls, member, True)
    elif yields_to_instances(member) and fs_instance_value_index(cls, name) >= 0:
        memo.kind, memo.offset = MEMO_ATTRIBUTE, fs_instance_value_index(cls, name)


cdef void remember_class_member(Place* place, Instruction* pc, PyTypeObject* cls, PyObject* name) noexcept:
    cdef Memo memo = new_memo(cls, OF_CLASS)
    cdef PyObject* member = class_member(cls, name)
    if kind_of_member(member) > MEMO_ATTRIBUTE:
        memo.kind, memo.value = kind_of_member(member), member
    remember(place, pc, memo, <PyObject*>cls)


cdef void learn_member(Frame* frame, Instruction* pc) noexcept:
    cdef void* helper = OPERATION_ROWS[pc.row].helper
    cdef bint loads_method = helper == <void*>do_load_method, writes = helper == <void*>PyObject_SetAttr
    cdef Word owner = word_at(frame, pc.c if loads_method else pc.b)[0]
    cdef int32_t name_offset = pc.d if loads_method else pc.c
    cdef Word name = word_at(frame, name_offset)[0]
    if not (is_time_to_learn(pc) and is_pointer(owner | name) and name_offset < 0 and is_exact_str(pointer_in(name))):
        return
    cdef Place* place = place_of(frame)
    held_class = type(<object>pointer_in(owner))
    cdef PyTypeObject* cls = <PyTypeObject*>held_class
    cdef Memo memo = new_memo(cls, 0)
    # The table is about to move, and the search can run code.
    pc.handler = DO_HELPER
    if has_fallback(frame) and not is_plain_class(cls):
        pass
    elif fs_keys_of(cls) != NULL and memo.size * sizeof(PyObject*) != class_slots(cls).tp_basicsize:
        pass
    elif writes:
        # A new attribute may be an extension property's to take.
        if not distrusts(frame, pc):
            search_for_writing(&memo, cls, pointer_in(name))
    else:
        search_for_reading(&memo, cls, pointer_in(owner), pointer_in(name))
    cdef Memo before = find_memo(place.memos, memo.key)[0]
    if memo.kind == MEMO_CLASS:
        remember_class_member(place, pc, <PyTypeObject*>pointer_in(owner), pointer_in(name))
    cdef Memo* entry = NULL if memo.kind == before.kind == MEMO_CLASS else remember(place, pc, memo, <PyObject*>cls)
    pc.listed = <int32_t*>place.memos
    pc.handler = DO_SET_MEMBER if writes else DO_LOAD_MEMBER if loads_method else DO_GET_MEMBER
    # A memo that has just missed, and is found to be as it was, needs the handler that does all that it can.
    if entry != NULL and place.memos.count == 1 and (before.kind, before.key_count) != (memo.kind, memo.key_count):
        choose_narrow_handler(pc, entry)
    elif cls == &PyType_Type and pc.handler == DO_GET_MEMBER and place.memos.count == 2:
        entry = find_memo(place.memos, fs_tag(<PyTypeObject*>pointer_in(owner)) | OF_CLASS)
        if entry.kind == MEMO_CONSTANT and find_memo(place.memos, fs_tag(cls)).kind == MEMO_CLASS:
            pc.handler, pc.listed = DO_GET_CLASS_CONSTANT, <int32_t*>entry


cdef void choose_narrow_handler(Instruction* pc, Memo* memo) noexcept:
    if pc.handler == DO_LOAD_MEMBER:
        if memo.kind != MEMO_METHOD or memo.offset >= 0 or memo.key_count == HAS_DICT:
            return
        pc.handler = DO_LOAD_METHOD
    elif memo.kind == MEMO_SLOT:
        pc.handler = DO_GET_SLOT if pc.handler == DO_GET_MEMBER else DO_SET_SLOT
    elif memo.kind >= MEMO_ATTRIBUTE and memo.offset >= 0:
        pc.handler = DO_GET_INSTANCE_VALUE if pc.handler == DO_GET_MEMBER else DO_SET_INSTANCE_VALUE
    else:
        return
    pc.listed = <int32_t*>memo
