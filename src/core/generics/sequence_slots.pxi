# The slots that each instantiation gets in place of TypedSequence's general ones. They take the common case with no
# frame and no counting of references, and pass on the rest.

cdef BinarySlot general_subscript = slots_of(TypedSequence).tp_as_mapping.mp_subscript


cdef inline bint read_index(PyObject* sequence, PyObject* key, size_t* index) noexcept:
    return fs_read_small_index(key, index) and index[0] < <size_t>(<TypedSequence>sequence).items.length


cdef PyObject* subscript_references(PyObject* sequence, PyObject* key) noexcept:
    cdef size_t index
    if likely(read_index(sequence, key, &index)):
        return new_ref(references_in(&(<TypedSequence>sequence).items)[index])
    return general_subscript(sequence, key)


cdef PyObject* subscript_scalars(PyObject* sequence, PyObject* key) noexcept:
    cdef size_t index
    if likely(read_index(sequence, key, &index)):
        return box_item(&(<TypedSequence>sequence).items, index)
    return general_subscript(sequence, key)


cdef void install_slots(SequenceClass cls) noexcept:
    cdef ValueKind kind = cls.no_items.kind
    slots_of(cls).tp_vectorcall = <vectorcallfunc>construct_sequence
    slots_of(cls).tp_dealloc = free_instance_of_instantiation
    if can_read_unlocked(kind, cls.growable):
        slots_of(cls).tp_as_mapping.mp_subscript = subscript_references if kind == KIND_REFERENCE else subscript_scalars
