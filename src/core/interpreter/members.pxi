# Reading a member or a method. The instruction remembers where it is for one class, under that class's version tag.

cdef enum:
    # An instruction that keeps meeting other classes stops paying for the search.
    MOST_MEMBER_SEARCHES = 16

# Made with the operation table: whether instances and dicts are laid out as compat.h expects.
cdef bint layouts_are_known = False


cdef int check_layouts() except -1:
    global layouts_are_known
    sample = type("Sample", (), {})()
    sample.first, sample.second = None, sample
    cdef int index = fs_instance_value_index(type_of(<PyObject*>sample), <PyObject*>"second")
    layouts_are_known = index == 1 and fs_instance_value(<PyObject*>sample, index) == <PyObject*>sample
    del sample.second
    plain, mixed = {"key": None}, {"key": None, 1: None}
    layouts_are_known &= fs_plain_dict_item(<PyObject*>plain, <PyObject*>"key") != NULL
    layouts_are_known &= fs_plain_dict_item(<PyObject*>mixed, <PyObject*>"key") == NULL
    return 0


cdef inline bint may_search(Instruction* pc, int32_t name_offset, PyObject* name) noexcept:
    if FS_FREE_THREADED or pc.searches == MOST_MEMBER_SEARCHES or name_offset >= 0 or not is_exact_str(name):
        return False
    pc.searches += 1
    return True


cdef inline PyObject* remembered_member(Frame* frame, Instruction* pc, bint in_slot) noexcept:
    """A borrowed reference, or NULL."""
    cdef Word word = word_at(frame, pc.b)[0]
    if not is_pointer(word) or fs_raw_tag(type_of(pointer_in(word))) != <unsigned int>pc.d:
        return NULL
    return (<PyObject**>pointer_in(word))[pc.detail] if in_slot else fs_instance_value(pointer_in(word), pc.detail)


cdef void remember_member(Instruction* pc, object held_class, PyObject* name) noexcept:
    cdef PyTypeObject* cls = <PyTypeObject*>held_class
    cdef unsigned int tag = fs_assign_tag(cls, <object>name)
    cdef Py_ssize_t slot = fs_member_place(cls, name)
    cdef Py_ssize_t index = fs_instance_value_index(cls, name) if slot == 0 and layouts_are_known else -1
    if tag == 0 or tag != fs_tag(cls):
        return
    if 0 < slot < 256:
        pc.handler, pc.detail, pc.d = DO_GET_SLOT, slot, tag
    elif 0 <= index < 256:
        pc.handler, pc.detail, pc.d = DO_GET_INSTANCE_VALUE, index, tag


cdef Instruction* do_get_member(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef PyObject* owner = object_at(frame, pc.b)
    cdef PyObject* name = object_at(frame, pc.c)
    if may_search(pc, pc.c, name):
        remember_member(pc, type(<object>owner), name)
    return finish_with(frame, pc, PyObject_GetAttr(<object>owner, <object>name))


# What a `load_method` remembers, in the room that the assembler gives it in place of a list of operands.
cdef packed struct KnownMethod:
    PyObject* function  # borrowed from the class, under its tag
    unsigned int tag
    int key_count       # how many names the instances had, none of them this one; -1 if they can have none


cdef inline bint load_known_method(Frame* frame, Instruction* pc) noexcept:
    cdef KnownMethod* known = <KnownMethod*>pc.listed
    cdef Word word = word_at(frame, pc.c)[0]
    if unlikely(not is_pointer(word) or fs_raw_tag(type_of(pointer_in(word))) != known.tag):
        return False
    if known.key_count >= 0 and unlikely(fs_instance_key_count(pointer_in(word)) != known.key_count):
        return False
    cdef PyObject* function = new_ref(known.function)
    take_operand(frame, pc.c, pc.consumes & CONSUMES_C, &word)
    put_word(word_at(frame, pc.a), word_of(function))
    put_word(word_at(frame, pc.b), word)
    return True


cdef void remember_method(Instruction* pc, PyObject* receiver, PyObject* name, PyObject* function) noexcept:
    cdef PyTypeObject* cls = type_of(receiver)
    cdef int key_count = -1
    if not fs_may_borrow_method(cls, name, function) or fs_tag(cls) == 0:
        return
    if fs_has_instance_attributes(cls):
        key_count = fs_instance_key_count(receiver) if layouts_are_known else -1
        if key_count < 0 or fs_instance_value_index(cls, name) >= 0:
            return
    (<KnownMethod*>pc.listed)[0] = KnownMethod(function, fs_tag(cls), key_count)
    pc.handler = DO_LOAD_METHOD


cdef Instruction* do_load_method(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef PyObject* receiver = object_at(frame, pc.c)
    cdef PyObject* name = object_at(frame, pc.d)
    cdef PyObject* method = NULL
    if not fs_find_method(receiver, name, &method):
        receiver = NULL
    elif may_search(pc, pc.d, name):
        remember_method(pc, receiver, name, method)
    return finish_loading_method(frame, pc, method, receiver)


cdef Instruction* finish_loading_method(Frame* frame, Instruction* pc, PyObject* method, PyObject* receiver) noexcept:
    """Steals the method, which is NULL after an error. The receiver is NULL if the method has no need of one."""
    if method == NULL:
        return NULL
    cdef Word first = UNSET if receiver == NULL else word_of(new_ref(receiver))
    finish(frame, pc, method)
    put_word(word_at(frame, pc.b), first)
    return pc + 1
