# The items of typed arrays, read and written without a box.

from cpython.object cimport PyObject_Size


cdef inline ItemBlock* plain_items(Word word, int kind, bint writing) noexcept:
    """NULL for anything but a plain Array or Vector of that kind."""
    cdef PyObject* sequence = pointer_in(word)
    if unlikely(not is_pointer(word) or type_of(<PyObject*>type_of(sequence)) != <PyTypeObject*>SequenceClass):
        return NULL
    if unlikely(not (<SequenceClass><PyObject*>type_of(sequence)).is_instantiation):
        return NULL
    if unlikely(writing and (<TypedSequence>sequence).is_readonly):
        return NULL
    if FS_FREE_THREADED and (<TypedSequence>sequence).growable:
        return NULL
    cdef ItemBlock* block = &(<TypedSequence>sequence).items
    return block if likely(block.kind == kind) else NULL


cdef ItemBlock NO_PLAIN_ITEMS


cdef ItemBlock* items_in_reach(Word word, int kind, bint writing) noexcept:
    """For machine code, which checks each index against the length and so needs no other guard."""
    cdef ItemBlock* block = plain_items(word, kind, writing)
    return &NO_PLAIN_ITEMS if block == NULL else block


cdef inline char* find_element(Frame* frame, Instruction* pc, int kind, size_t size, bint writing) noexcept:
    """The place of an item, or NULL for a bad index or where there are no plain items."""
    cdef ItemBlock* block = plain_items(word_at(frame, pc.b)[0], kind, writing)
    cdef int64_t index = scalar_at(frame, pc.c).i
    if unlikely(block == NULL):
        return NULL
    if unlikely(index < 0):
        index += block.length
    if unlikely(<uint64_t>index >= <uint64_t>block.length):
        return NULL
    return block.data + index * size


cdef inline size_t item_size(ValueKind kind) noexcept:
    return 8 if kind == KIND_INT64 else 1 if kind == KIND_UINT8 else SCALAR_TRAITS[<int>kind].size


cdef inline bint load_element(Frame* frame, Instruction* pc, ValueKind stored_as) noexcept:
    """`stored_as` is a kind with the same bytes as the instruction's, and a constant where the loop can tell."""
    cdef char* place = find_element(frame, pc, pc.d, item_size(stored_as), False)
    if place != NULL:
        scalar_at(frame, pc.a)[0] = load_scalar(stored_as, place)
        drop_pair(frame, pc)
    return place != NULL


cdef inline bint store_element(Frame* frame, Instruction* pc, ValueKind stored_as) noexcept:
    cdef char* place = find_element(frame, pc, pc.a, item_size(stored_as), True)
    if place != NULL:
        store_scalar(stored_as, place, scalar_at(frame, pc.d)[0])
        drop_pair(frame, pc)
    return place != NULL


cdef Instruction* do_load_element(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    item = (<object>object_at(frame, pc.b))[<object>scalar_at(frame, pc.c).i]
    return finish_unboxed(frame, pc, <ValueKind>pc.d, item)


cdef Instruction* do_store_element(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    item = box_scalar(<ValueKind>pc.a, scalar_at(frame, pc.d)[0])
    (<object>object_at(frame, pc.b))[<object>scalar_at(frame, pc.c).i] = item
    drop_operands(frame, pc)
    return pc + 1


cdef Instruction* do_length(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef Py_ssize_t length = PyObject_Size(<object>object_at(frame, pc.b))
    drop_operands(frame, pc)
    scalar_at(frame, pc.a).i = length
    return pc + 1
