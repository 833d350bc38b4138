# Reading and writing the items of a sequence, one at a time or from an iterable.
#
# Checking or converting an item can run any Python code, which may resize the sequence. So every change first does
# that work, then takes the sequence's lock, and only then looks at its length. It releases old items last.

from cpython.list cimport PyList_New
from cpython.object cimport PyObject_LengthHint
from cpython.sequence cimport PySequence_Fast_GET_SIZE

cdef object NO_ITEM = object()


cdef inline int check_item(SequenceClass cls, object obj, Scalar* scalar) except -1:
    """Prepares `obj` for put_item."""
    cdef ValueKind kind = cls.no_items.kind
    if kind == KIND_REFERENCE:
        return 0 if likely(is_instance_of(cls.test, obj)) else raise_wrong_item(cls, obj)
    if kind == KIND_STRUCT:
        return 0 if likely(type(obj) is cls.item) else raise_wrong_item(cls, obj)
    return unbox_scalar(kind, obj, scalar)


cdef int raise_wrong_item(SequenceClass cls, object obj) except -1:
    raise TypeError(f"{cls.__qualname__} holds {name_of_type(cls.item)}, not {type(obj).__qualname__!r}")


cdef inline void put_item(ItemBlock* block, Py_ssize_t index, object obj, Scalar scalar) noexcept:
    """Stores a checked item, without releasing what was there."""
    if block.kind == KIND_REFERENCE:
        references_in(block)[index] = new_ref(<PyObject*>obj)
    elif block.kind == KIND_STRUCT:
        memcpy(item_place(block, index), struct_bytes(obj), block.itemsize)
    else:
        store_scalar(block.kind, item_place(block, index), scalar)


cdef inline object read_item(TypedSequence sequence, Py_ssize_t index):
    """item_at, for a caller that holds the lock."""
    cdef ItemBlock* block = &sequence.items
    if unlikely(block.kind == KIND_STRUCT):
        return read_struct_item(sequence, index)
    if index < 0:
        index += block.length
    if unlikely(<size_t>index >= <size_t>block.length):
        return NO_ITEM
    if block.kind == KIND_REFERENCE:
        return <object>references_in(block)[index]
    return take_over(box_item(block, index))


cdef inline PyObject* box_item(ItemBlock* block, Py_ssize_t index) noexcept:
    """A new reference to a scalar, or NULL after an error."""
    return new_scalar_box(block.kind, load_scalar(block.kind, item_place(block, index)))


cdef inline bint can_read_unlocked(ValueKind kind, bint growable) noexcept:
    """Whether an item can be read with neither a lock nor a chance that other code runs."""
    # The scalars of an Array never move, and each is read in one piece.
    return is_scalar_kind(kind) and not growable if FS_FREE_THREADED else kind != KIND_STRUCT


cdef object read_struct_item(TypedSequence sequence, Py_ssize_t index):
    # On 3.11 this allocation can start a collection, so it comes first.
    boxed = allocate_instance(<PyTypeObject*>sequence.cls.item, 0)
    if index < 0:
        index += sequence.items.length
    if <size_t>index >= <size_t>sequence.items.length:
        return NO_ITEM
    memcpy(struct_bytes(boxed), item_place(&sequence.items, index), sequence.items.itemsize)
    return boxed


cdef inline object item_at(TypedSequence sequence, Py_ssize_t index):
    """The item, or NO_ITEM when there is none. A negative index counts from the end."""
    if not FS_FREE_THREADED or can_read_unlocked(sequence.items.kind, sequence.growable):
        return read_item(sequence, index)
    with cython.critical_section(sequence):
        return read_item(sequence, index)


cdef inline object get_item(TypedSequence sequence, Py_ssize_t index):
    """`sequence[index]`."""
    item = item_at(sequence, index)
    if unlikely(item is NO_ITEM):
        raise_bad_index(sequence)
    return item


cdef inline int set_item(TypedSequence sequence, Py_ssize_t index, object obj) except -1:
    """`sequence[index] = obj`."""
    cdef ItemBlock* block = &sequence.items
    cdef PyObject* old = NULL
    cdef Scalar scalar
    check_writable(sequence)
    check_item(sequence.cls, obj, &scalar)
    with cython.critical_section(sequence):
        if index < 0:
            index += block.length
        if unlikely(<size_t>index >= <size_t>block.length):
            raise_bad_index(sequence)
        if block.kind == KIND_REFERENCE:
            old = references_in(block)[index]
        put_item(block, index, obj, scalar)
    xdecref(old)
    return 0


cdef int raise_bad_index(TypedSequence sequence) except -1:
    raise IndexError(f"{sequence.cls.__qualname__} index out of range")


cdef inline int check_writable(TypedSequence sequence) except -1:
    if unlikely(sequence.is_readonly):
        raise TypeError(f"this {sequence.cls.__qualname__} is a read-only view")
    return 0


cdef inline int check_resizable(TypedSequence sequence) except -1:
    return 0 if likely(sequence.growable and sequence.exports == 0) else raise_not_resizable(sequence)


cdef int raise_not_resizable(TypedSequence sequence) except -1:
    if sequence.growable:
        raise BufferError(f"cannot resize a {sequence.cls.__qualname__} while its buffer is exported")
    raise TypeError(f"an {sequence.cls.__qualname__} has a fixed length; use a Vector")


cdef list list_of_items(TypedSequence sequence):
    cdef ItemBlock* block = &sequence.items
    cdef Py_ssize_t length = block.length
    cdef list boxed
    if block.kind == KIND_STRUCT:
        return list(iterate_items(sequence, 0, 1))
    while True:
        boxed = PyList_New(length)
        with cython.critical_section(sequence):
            if block.length == length:
                box_items(block, <PyObject**>items_of(boxed))
                return boxed
            length = block.length


cdef inline int box_items(ItemBlock* block, PyObject** boxes) except -1:
    """For references and scalars, whose boxing starts no collection."""
    cdef Py_ssize_t i
    if block.kind == KIND_REFERENCE:
        copy_references(boxes, references_in(block), 1, block.length)
        return 0
    for i in range(block.length):
        item = take_over(box_item(block, i))
        boxes[i] = new_ref(<PyObject*>item)
    return 0


cdef inline bint can_copy_items(SequenceClass cls, object source) noexcept:
    """Whether `source` is a sequence of ours whose items need no check. A subclass may have its own __iter__."""
    if not is_sequence_instantiation(type(source)):
        return False
    cdef PyObject* other = <PyObject*>(<TypedSequence>source).cls
    if cls.no_items.kind == KIND_REFERENCE and cls.test.passes_all:
        return (<SequenceClass>other).no_items.kind == KIND_REFERENCE
    return cls.item is (<SequenceClass>other).item


cdef inline bint is_list_or_tuple(object source) noexcept:
    return type(source) is list or type(source) is tuple


cdef fused PackedInteger:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline Py_ssize_t pack_integers(
    ValueKind kind, PackedInteger* target, Arguments objects, Py_ssize_t count
) noexcept:
    cdef int64_t number, least = SCALAR_TRAITS[<int>kind].least
    cdef int64_t most = min(SCALAR_TRAITS[<int>kind].most, <uint64_t>INT64_MAX)
    cdef Py_ssize_t i = 0
    while i < count and fs_read_small_int(objects[i], &number) and least <= number <= most:
        target[i] = <PackedInteger>number
        i += 1
    return i


cdef Py_ssize_t append_plain_items(
    SequenceClass cls, ItemBlock* block, Arguments objects, Py_ssize_t count, PyTypeObject* passed
) noexcept:
    """Appends, into room already made, up to the first object that needs Python code or is wrong. Returns how many.

    `passed` is None, or a class whose instances are known to be right.
    """
    cdef ValueKind kind = block.kind
    cdef Py_ssize_t i = 0, size = block.itemsize
    cdef char* target = item_place(block, block.length)
    cdef Scalar scalar
    if kind == KIND_REFERENCE and cls.test.passes_all:
        copy_references(<PyObject**>target, objects, 1, count)
        i = count
    elif kind == KIND_REFERENCE:
        while i < count:
            if unlikely(type_of(objects[i]) != passed):
                if not class_plainly_passes(cls.test, type_of(objects[i])):
                    break
                passed = type_of(objects[i])
            (<PyObject**>target)[i] = new_ref(objects[i])
            i += 1
    elif kind == KIND_STRUCT:
        while i < count and type_of(objects[i]) == <PyTypeObject*>cls.item:
            memcpy(target + i * size, struct_bytes(<object>objects[i]), size)
            i += 1
    elif is_integer_kind(kind):
        if size == 1:
            i = pack_integers(kind, <uint8_t*>target, objects, count)
        elif size == 2:
            i = pack_integers(kind, <uint16_t*>target, objects, count)
        elif size == 4:
            i = pack_integers(kind, <uint32_t*>target, objects, count)
        else:
            i = pack_integers(kind, <uint64_t*>target, objects, count)
    else:
        while i < count and unbox_plain_scalar(kind, objects[i], &scalar):
            store_scalar(kind, target + i * size, scalar)
            i += 1
    block.length += i
    return i


cdef inline int append_checked(SequenceClass cls, ItemBlock* block, object obj) except -1:
    """For a block that no other code can reach."""
    cdef Scalar scalar
    check_item(cls, obj, &scalar)
    make_room(block, 1)
    put_item(block, block.length, obj, scalar)
    block.length += 1
    return 0


cdef inline int append_sequence(ItemBlock* block, TypedSequence source) except -1:
    with cython.critical_section(source):
        return append_copies(block, &source.items, 0, 1, source.items.length)


cdef int gather_items(SequenceClass cls, ItemBlock* block, object source) except -1:
    """Appends the items of an iterable, checked, to a block that no other code can reach."""
    if is_list_or_tuple(source):
        return gather_from_list(cls, block, source)
    if can_copy_items(cls, source):
        return append_sequence(block, <TypedSequence>source)
    if block.kind != KIND_REFERENCE and gather_from_buffer(cls, block, source):
        return 0
    if type(source) is int:
        raise TypeError(f"{cls.__qualname__} takes an iterable, not an int; for a length, use zeros() or filled()")
    iterator = iter(source)
    make_room(block, PyObject_LengthHint(source, 0))
    for obj in iterator:
        append_checked(cls, block, obj)
    return 0


cdef inline int gather_from_list(SequenceClass cls, ItemBlock* block, object source) except -1:
    cdef Py_ssize_t done = 0, left
    cdef object passed = None
    while True:
        with cython.critical_section(source):
            left = PySequence_Fast_GET_SIZE(source) - done
            if left <= 0:
                return 0
            make_room(block, left)
            done += append_plain_items(cls, block, items_of(source) + done, left, <PyTypeObject*>passed)
            if done == PySequence_Fast_GET_SIZE(source):
                return 0
            obj = <object>items_of(source)[done]
        append_checked(cls, block, obj)
        done += 1
        if block.kind == KIND_REFERENCE and passed is None and passes_by_class(cls.test, type(obj)):
            passed = type(obj)
