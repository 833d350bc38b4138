# Pickles of arrays and vectors. This is a stored format: a change to it needs a new version.
#
#   _rebuild_sequence(class, values), then __setstate__((references, attributes))
#
#   values      for a value type, (byte order, buffer format, bytes); else None
#   references  for a reference type, a list; else None. They come late, since they may refer to the sequence.
#   attributes  what object.__getstate__ gives for an instance of a subclass

cdef str BYTE_ORDER = __import__("sys").byteorder


cdef tuple reduce_sequence(TypedSequence sequence):
    values = None
    if sequence.items.kind != KIND_REFERENCE:
        values = BYTE_ORDER, (<ValueType>sequence.cls.item).buffer_format.decode(), memoryview(sequence).tobytes()
    return pickling().stored("array", _rebuild_sequence, (type(sequence), values), sequence.__getstate__())


cdef object state_of_sequence(TypedSequence sequence):
    references = list_of_items(sequence) if sequence.items.kind == KIND_REFERENCE else None
    attributes = None if type(sequence) is sequence.cls else object.__getstate__(sequence)
    return None if references is None and attributes is None else (references, attributes)


def _rebuild_sequence(cls: object, values: object, /) -> object:
    if not isinstance(cls, SequenceClass):
        raise TypeError(f"{cls!r} is not a class of arrays or vectors")
    cdef TypedSequence sequence = new_sequence_of(cls, 0)
    if values is None and sequence.items.kind == KIND_REFERENCE:
        sequence.awaits_items = True
        return sequence
    cdef ValueType item = value_item_type(sequence.cls)
    byte_order, buffer_format, data = values
    if buffer_format != item.buffer_format.decode():
        raise ValueError(f"{item!r} has changed since it was pickled as {buffer_format!r}")
    source = memoryview(data)
    append_bytes(sequence.cls, &sequence.items, PyMemoryView_GET_BUFFER(source))
    if byte_order != BYTE_ORDER:
        swap_byte_order(item, &sequence.items)
    return sequence


cdef int swap_byte_order(ValueType item, ItemBlock* block) except -1:
    cdef ItemBlock scalar_bytes = empty_block(KIND_UINT8, 1)
    cdef Py_ssize_t index
    cdef Field leaf
    for leaf in item.own_leaves if item.value_kind == KIND_STRUCT else (Field("", item, 0),):
        for index in range(block.length):
            scalar_bytes.data, scalar_bytes.length = item_place(block, index) + leaf.offset, leaf.type.itemsize
            reverse_block(&scalar_bytes)
    return 0


cdef int restore_sequence(TypedSequence sequence, object state) except -1:
    cdef ItemBlock block = sequence.cls.no_items
    references, attributes = state
    if references is not None:
        try:
            gather_items(sequence.cls, &block, references)
            with cython.critical_section(sequence):
                if not sequence.awaits_items:
                    raise TypeError(f"this {name_of_type(sequence.cls)} already has its items")
                insert_block(&sequence.items, 0, &block)
                sequence.awaits_items = False
        finally:
            clear_block(&block)
    return set_attributes(sequence, attributes)


cdef int set_attributes(object instance, object attributes) except -1:
    in_dict, in_slots = attributes if type(attributes) is tuple else (attributes, None)
    if in_dict:
        vars(instance).update(in_dict)
    for name, value in (in_slots or {}).items():
        setattr(instance, name, value)
    return 0
