# The scalar fields of structs, read and written without a box for the struct or for the field.
#
# An instruction names a field by a constant: one of the struct's leaves, which may lie inside a nested struct.

cdef inline bint is_leaf(Frame* frame, int32_t offset) noexcept:
    cdef Word word = word_at(frame, offset)[0]
    if not is_pointer(word) or type_of(pointer_in(word)) != <PyTypeObject*>Field:
        return False
    return (<Field>pointer_in(word)).owner is not None and is_scalar_kind((<Field>pointer_in(word)).type.value_kind)


cdef inline char* find_struct_item(Frame* frame, Instruction* pc, PyObject* cls, bint writing) noexcept:
    """The place of an item, or NULL for a bad index or anything but a plain Array or Vector of that struct."""
    cdef char* place = find_element(frame, pc, KIND_STRUCT, (<ValueType>cls).itemsize, writing)
    if place == NULL or <PyObject*>(<SequenceClass><PyObject*>type_of(object_in(frame, pc.b))).item != cls:
        return NULL
    return place


cdef inline bint load_field(Frame* frame, Instruction* pc, bint of_item) noexcept:
    cdef int32_t named_at = pc.d if of_item else pc.c
    if unlikely(not is_leaf(frame, named_at)):
        return False
    cdef PyObject* leaf = object_in(frame, named_at)
    cdef PyObject* owner = object_in(frame, pc.b)
    cdef char* place = NULL
    if of_item:
        place = find_struct_item(frame, pc, <PyObject*>(<Field>leaf).owner, False)
    elif is_pointer(word_of(owner)) and <PyObject*>type_of(owner) == <PyObject*>(<Field>leaf).owner:
        place = struct_bytes(<object>owner)
    if likely(place != NULL):
        scalar_at(frame, pc.a)[0] = load_scalar((<Field>leaf).type.value_kind, place + (<Field>leaf).offset)
        drop_operands(frame, pc)
    return place != NULL


cdef Instruction* finish_with_field(Frame* frame, Instruction* pc, object instance, int32_t named_at) except NULL:
    if not is_leaf(frame, named_at):
        raise TypeError("expected a scalar field of a struct")
    cdef Field leaf = <Field>object_in(frame, named_at)
    check_struct(leaf.owner, instance)
    cdef Scalar value = load_scalar(leaf.type.value_kind, struct_bytes(instance) + leaf.offset)
    drop_operands(frame, pc)
    scalar_at(frame, pc.a)[0] = value
    return pc + 1


cdef Instruction* do_load_field(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish_with_field(frame, pc, <object>object_at(frame, pc.b), pc.c)


cdef Instruction* do_load_item_field(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish_with_field(frame, pc, (<object>object_at(frame, pc.b))[<object>scalar_at(frame, pc.c).i], pc.d)


cdef inline bint read_field_value(Word word, ValueKind kind, Scalar* value) noexcept:
    """Whether a word is a number that a field of this kind takes as it is."""
    if kind == KIND_BOOLEAN:
        value.i = word == word_of(TRUE_OBJECT)
        return value.i or word == word_of(FALSE_OBJECT)
    if is_float_kind(kind):
        return read_float(word, &value.f) and (kind == KIND_FLOAT64 or <double><float>value.f == value.f)
    return read_int(word, &value.i) and integer_fits(kind, value.i)


cdef bint store_fields(Frame* frame, Instruction* pc, ValueType cls) noexcept:
    """Stores them all or none."""
    cdef char* place = find_struct_item(frame, pc, <PyObject*>cls, True)
    cdef PyObject* field
    cdef Scalar value
    cdef int i, is_checked
    if place == NULL or len(cls.own_fields) != pc.d - 1:
        return False
    for is_checked in range(2):
        for i in range(pc.d - 1):
            field = tuple_item(<PyObject*>cls.own_fields, i)
            if not is_scalar_kind((<Field>field).type.value_kind):
                return False
            if not read_field_value(word_at(frame, pc.listed[i + 1] & ~1)[0], (<Field>field).type.value_kind, &value):
                return False
            if is_checked:
                store_scalar((<Field>field).type.value_kind, place + (<Field>field).offset, value)
    return True


cdef Instruction* do_store_struct(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    """`array[index] = cls(*values)`, where the class and then the values are listed."""
    cdef int i
    if pc.d == 0:
        raise TypeError("expected a struct")
    cls = <object>object_at(frame, pc.listed[0] & ~1)
    if kind_of(cls) != KIND_STRUCT or not store_fields(frame, pc, <ValueType>cls):
        item = cls(*[<object>object_at(frame, pc.listed[i] & ~1) for i in range(1, pc.d)])
        (<object>object_at(frame, pc.b))[<object>scalar_at(frame, pc.c).i] = item
    drop_listed(frame, pc)
    drop_operands(frame, pc)
    return pc + 1
