# What a Vector adds to a TypedSequence: it changes length. Then the two public classes.


cdef class GrowableSequence(TypedSequence):
    """The base of Vector."""

    def __init__(self, iterable: object = (), /) -> None:
        set_slice(self, slice(None), iterable)

    def append(self, item: object, /) -> None:
        """Add an item at the end."""
        insert_item(self, PY_SSIZE_T_MAX, item)

    def insert(self, index: object, item: object, /) -> None:
        """Add an item before `index`."""
        insert_item(self, clipped_index(index, NULL), item)

    def extend(self, iterable: object, /) -> None:
        """Add the items of an iterable at the end: all of them or, after an error, none."""
        extend_vector(self, iterable)

    def pop(self, index: object = -1, /) -> object:
        """Remove and return an item, by default the last."""
        return pop_item(self, as_index(self, index))

    def remove(self, value: object, /) -> None:
        """Remove the first item that equals `value`."""
        pop_item(self, position_of(self, value, 0, PY_SSIZE_T_MAX))

    def clear(self) -> None:
        """Remove all items, and give their memory back."""
        cdef ItemBlock removed = self.cls.no_items
        with cython.critical_section(self):
            if self.items.length == 0 and self.exports:
                return
            check_resizable(self)
            self.items, removed = removed, self.items
        clear_block(&removed)

    def reserve(self, Py_ssize_t capacity, /) -> None:
        """Make room for `capacity` items in all."""
        with cython.critical_section(self):
            if capacity > self.items.capacity:
                check_resizable(self)
                reserve_items(&self.items, capacity)

    @property
    def capacity(self) -> int:
        """How many items fit before the memory must move."""
        return self.items.capacity

    def __iadd__(self, iterable: object) -> object:
        extend_vector(self, iterable)
        return self

    def __imul__(self, times: object) -> object:
        if not PyIndex_Check(times):
            return NotImplemented
        cdef Py_ssize_t count = PyNumber_AsSsize_t(times, OverflowError)
        if count <= 0:
            GrowableSequence.clear(self)
            return self
        with cython.critical_section(self):
            if count > 1 and self.items.length:
                check_resizable(self)
                repeat_block(&self.items, count)
        return self


manage_items(GrowableSequence)


cdef inline int insert_item(TypedSequence vector, Py_ssize_t index, object obj) except -1:
    cdef ItemBlock* block = &vector.items
    cdef Scalar scalar
    check_item(vector.cls, obj, &scalar)
    with cython.critical_section(vector):
        check_resizable(vector)
        make_room(block, 1)
        index = max(index + block.length, 0) if index < 0 else min(index, block.length)
        move_tail(block, index, 1)
        put_item(block, index, obj, scalar)
    return 0


cdef object pop_item(TypedSequence vector, Py_ssize_t index):
    cdef ItemBlock* block = &vector.items
    with cython.critical_section(vector):
        item = read_item(vector, index)
        check_resizable(vector)
        if item is NO_ITEM:
            raise_bad_index(vector)
        move_tail(block, index + 1 + (block.length if index < 0 else 0), -1)
        trim_block(block)
    if block.kind == KIND_REFERENCE:
        decref(<PyObject*>item)
    return item


cdef int delete_slice(TypedSequence vector, object key) except -1:
    cdef Py_ssize_t start, stop, step, count
    cdef ItemBlock removed = vector.cls.no_items
    PySlice_Unpack(key, &start, &stop, &step)
    with cython.critical_section(vector):
        count = PySlice_AdjustIndices(vector.items.length, &start, &stop, step)
        if count or not vector.growable:
            check_resizable(vector)
            remove_slice(&vector.items, start, step, count, &removed)
            trim_block(&vector.items)
    clear_block(&removed)
    return 0


cdef int extend_vector(TypedSequence vector, object source) except -1:
    cdef ItemBlock incoming = vector.cls.no_items
    if is_list_or_tuple(source) or can_copy_items(vector.cls, source):
        with cython.critical_section(vector, source):
            if vector.growable and vector.exports == 0 and extend_in_place(vector, source):
                return 0
    try:
        gather_items(vector.cls, &incoming, source)
        with cython.critical_section(vector):
            if incoming.length:
                check_resizable(vector)
                insert_block(&vector.items, vector.items.length, &incoming)
    finally:
        clear_block(&incoming)
    return 0


cdef inline bint extend_in_place(TypedSequence vector, object source) except -1:
    """Spares a copy when no item needs Python code. Otherwise returns False, with the items as they were."""
    cdef ItemBlock* block = &vector.items
    cdef Py_ssize_t count, done, i
    if not is_list_or_tuple(source):
        append_copies(block, &(<TypedSequence>source).items, 0, 1, (<TypedSequence>source).items.length)
        return True
    count = PySequence_Fast_GET_SIZE(source)
    make_room(block, count)
    done = append_plain_items(vector.cls, block, items_of(source), count, <PyTypeObject*>None)
    if done == count:
        return True
    block.length -= done
    if block.kind == KIND_REFERENCE:
        # The source still holds them, so no finalizer runs.
        for i in range(done):
            decref(items_of(source)[i])
    return False


Array = define_sequence_class("Array", FixedSequence, "A mutable sequence of fixed length, whose items have one type.")
Vector = define_sequence_class("Vector", GrowableSequence, "A sequence that grows, whose items have one type.")
