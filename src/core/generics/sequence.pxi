# TypedSequence: what Array and Vector share, written once for all item types.

from cpython.number cimport PyNumber_AsSsize_t
from cpython.object cimport Py_EQ, Py_NE
from cpython.slice cimport PySlice_AdjustIndices, PySlice_Check, PySlice_Unpack

cdef extern from "Python.h":
    int Py_ReprEnter(object) except -1
    void Py_ReprLeave(object)


@cython.collection_type("sequence")
cdef class TypedSequence:
    """The base of Array and Vector."""

    # Most instances come from new_sequence, so only `cls` is sure to be other than NULL.
    cdef ItemBlock items
    cdef SequenceClass cls     # the instantiation, even for an instance of a subclass
    cdef PyObject* lender      # for a view, the memoryview that keeps items.data alive
    cdef Py_ssize_t exports
    cdef uint8_t growable
    cdef uint8_t is_readonly
    cdef uint8_t awaits_items  # an Array of references that pickle has yet to fill
    cdef object __weakref__

    def __cinit__(self, *args: object, **kwargs: object) -> None:
        # A subclass's __del__ gets the instance even if this fails, so it gets some item type first.
        base = instantiated_base(type(self))
        cdef SequenceClass cls = base if type(base) is SequenceClass else Array[object]
        self.cls, self.items, self.growable = cls, cls.no_items, cls.growable
        buildable_class(type(self))
        # As for tuple and list: an Array gets its items from __new__, and a Vector from __init__.
        if not self.growable and args:
            if len(args) > 1 and type(self).__init__ is object.__init__:
                raise_bad_constructor_call(cls)
            append_gathered(self, args[0])

    @classmethod
    def filled(cls, Py_ssize_t length, item: object, /) -> object:
        """A sequence of `length` copies of `item`."""
        cdef TypedSequence sequence = new_sequence_of(cls, length)
        cdef ItemBlock block = sequence.items
        try:
            append_checked(sequence.cls, &block, item)
            if length:
                repeat_block(&block, length)
                insert_block(&sequence.items, 0, &block)
        finally:
            clear_block(&block)
        return sequence

    @classmethod
    def zeros(cls, Py_ssize_t length, /) -> object:
        """A sequence of `length` zeros; for a reference type that allows None, of Nones."""
        return new_zeros(cls, length)

    @property
    def itemsize(self) -> int:
        """The bytes that one item takes."""
        return self.items.itemsize

    def __len__(self) -> int:
        with cython.critical_section(self):
            return self.items.length

    def __getitem__(self, key: object) -> object:
        cdef int64_t index
        if likely(fs_read_small_int(<PyObject*>key, &index) and index == <Py_ssize_t>index):
            return get_item(self, index)
        return get_slice(self, key) if PySlice_Check(key) else get_item(self, as_index(self, key))

    def __setitem__(self, key: object, value: object) -> None:
        cdef int64_t index
        if likely(fs_read_small_int(<PyObject*>key, &index) and index == <Py_ssize_t>index):
            set_item(self, index, value)
        elif PySlice_Check(key):
            set_slice(self, key, value)
        else:
            set_item(self, as_index(self, key), value)

    def __delitem__(self, key: object) -> None:
        if PySlice_Check(key):
            delete_slice(self, key)
        else:
            pop_item(self, as_index(self, key))

    def __iter__(self) -> object:
        return iterate_items(self, 0, 1)

    def __reversed__(self) -> object:
        return iterate_items(self, self.items.length - 1, -1)

    def __contains__(self, value: object) -> bool:
        return search_items(self, value, 0, PY_SSIZE_T_MAX) >= 0

    def index(self, value: object, start: object = 0, stop: object = PY_SSIZE_T_MAX, /) -> int:
        """The position of the first item that equals `value`."""
        cdef Py_ssize_t first = clipped_index(start, NULL), end = clipped_index(stop, NULL)
        if first < 0:
            first = max(first + self.items.length, 0)
        return position_of(self, value, first, end + self.items.length if end < 0 else end)

    def count(self, value: object, /) -> int:
        """How many items equal `value`."""
        return count_items(self, value)

    def __richcmp__(self, other: object, int op) -> object:
        if not isinstance(other, TypedSequence):
            return NotImplemented
        cdef TypedSequence right = <TypedSequence>other
        if (op == Py_EQ or op == Py_NE) and self.items.length != right.items.length:
            return op == Py_NE
        check_stack()
        return compare_items(self, right, op)

    def __add__(self, other: object) -> object:
        if not isinstance(other, TypedSequence):
            return NotImplemented
        cdef TypedSequence joined = new_sequence(self.cls, self.cls)
        reserve_items(&joined.items, self.items.length + (<TypedSequence>other).items.length)
        append_sequence(&joined.items, self)
        if can_copy_items(self.cls, other):
            append_sequence(&joined.items, <TypedSequence>other)
        else:
            append_gathered(joined, other)
        return joined

    def __mul__(self, times: object) -> object:
        return repeated(self, times)

    def __rmul__(self, times: object) -> object:
        return repeated(self, times)

    def fill(self, item: object, /) -> None:
        """Set every item to `item`."""
        cdef ItemBlock block = self.cls.no_items
        cdef Scalar scalar
        check_writable(self)
        check_item(self.cls, item, &scalar)
        try:
            with cython.critical_section(self):
                if self.items.length:
                    fill_block(&self.items, item, scalar, &block)
        finally:
            clear_block(&block)

    def reverse(self) -> None:
        """Reverse the items in place."""
        check_writable(self)
        with cython.critical_section(self):
            reverse_block(&self.items)

    def sort(self, *, key: object = None, reverse: object = False) -> None:
        """Sort the items in place, as `list.sort` does. If that fails, they stay as they were."""
        sort_items(self, key, reverse)

    def tolist(self) -> list:
        """The items as a list."""
        return list_of_items(self)

    def copy(self) -> object:
        """A shallow copy. A view's copy has memory of its own."""
        return copy_as(self, self.cls)

    def __copy__(self) -> object:
        duplicate = copy_as(self, type(self))
        if type(self) is not self.cls:
            set_attributes(duplicate, object.__getstate__(self))
        return duplicate

    def __reduce__(self) -> tuple:
        return reduce_sequence(self)

    def __getstate__(self) -> object:
        return state_of_sequence(self)

    def __setstate__(self, state: object, /) -> None:
        restore_sequence(self, state)

    def __sizeof__(self) -> int:
        owned = self.items.capacity * self.items.itemsize if self.lender == NULL else 0
        return slots_of(type(self)).tp_basicsize + owned

    def __repr__(self) -> str:
        check_stack()
        if Py_ReprEnter(self):
            return f"{type(self).__qualname__}([...])"
        try:
            return f"{type(self).__qualname__}({list_of_items(self)!r})"
        finally:
            Py_ReprLeave(self)


cdef extern from *:
    """
    #define fs_set_null_cls(sequence, value) ((sequence)->cls = (void *)Py_NewRef(value))
    """
    # Cython's own assignment would release the old value.
    void set_null_cls "fs_set_null_cls"(TypedSequence sequence, SequenceClass value)


cdef SequenceClass buildable_class(object cls):
    base = instantiated_base(cls)
    if type(base) is not SequenceClass:
        raise TypeError(f"{cls.__qualname__} needs an item type, as in Array[int32] or Vector[str]")
    return <SequenceClass>base


cdef inline TypedSequence new_sequence(object cls, SequenceClass base):
    """An empty instance of `cls`, which is `base` or a subclass of it."""
    cdef TypedSequence sequence = <TypedSequence>allocate_sequence(cls, base)
    set_null_cls(sequence, base)
    sequence.items, sequence.growable = base.no_items, base.growable
    sequence.lender, sequence.is_readonly, sequence.awaits_items = NULL, False, False
    return sequence


cdef TypedSequence new_sequence_of(object cls, Py_ssize_t length):
    if length < 0:
        raise ValueError(f"a length cannot be negative, but is {length}")
    return new_sequence(cls, buildable_class(cls))


cdef TypedSequence new_zeros(object cls, Py_ssize_t length):
    """`cls.zeros(length)`."""
    if buildable_class(cls).no_items.kind == KIND_REFERENCE:
        if not is_instance_of(buildable_class(cls).test, None):
            raise TypeError(f"{cls.__qualname__} has no zero, since it cannot hold None; use filled()")
        return cls.filled(length, None)
    cdef TypedSequence sequence = new_sequence_of(cls, length)
    allocate_zeros(&sequence.items, length)
    return sequence


cdef inline int append_gathered(TypedSequence sequence, object source) except -1:
    """For a sequence that is still being made."""
    cdef ItemBlock block = sequence.cls.no_items
    try:
        gather_items(sequence.cls, &block, source)
        if block.capacity > block.length and not sequence.growable:
            try_capacity(&block, block.length)
        insert_block(&sequence.items, sequence.items.length, &block)
    finally:
        clear_block(&block)
    return 0


cdef object construct_sequence(SequenceClass cls, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef Py_ssize_t nargs = PyVectorcall_NARGS(nargsf)
    if unlikely(nargs > 1 or kwnames != NULL and tuple_size(kwnames)):
        raise_bad_constructor_call(cls)
    cdef TypedSequence sequence = new_sequence(cls, cls)
    if nargs:
        append_gathered(sequence, <object>args[0])
    return sequence


cdef int raise_bad_constructor_call(SequenceClass cls) except -1:
    raise TypeError(f"{cls.__qualname__}() takes one iterable at most, by position")


cdef inline TypedSequence copy_as(TypedSequence sequence, object cls):
    cdef TypedSequence duplicate = new_sequence(cls, sequence.cls)
    append_sequence(&duplicate.items, sequence)
    return duplicate


cdef object repeated(TypedSequence sequence, object times):
    if not PyIndex_Check(times):
        return NotImplemented
    cdef Py_ssize_t count = PyNumber_AsSsize_t(times, OverflowError), length
    cdef TypedSequence result = new_sequence(sequence.cls, sequence.cls)
    if count > 0:
        length = sequence.items.length
        if is_product_in_range(count, length):
            reserve_items(&result.items, count * length)
        append_sequence(&result.items, sequence)
        repeat_block(&result.items, count)
    return result


cdef int fill_block(ItemBlock* block, object obj, Scalar scalar, ItemBlock* removed) except -1:
    cdef Py_ssize_t length = block.length
    if block.kind == KIND_REFERENCE:
        remove_slice(block, 0, 1, length, removed)
    put_item(block, 0, obj, scalar)
    # Not through `block`, whose length a reader without the lock may be looking at.
    cdef ItemBlock first = block[0]
    first.length, first.capacity = 1, length
    repeat_block(&first, length)
    block.length = length
    return 0


cdef int sort_items(TypedSequence sequence, object key, object reverse) except -1:
    check_writable(sequence)
    cdef list ordered = list_of_items(sequence)
    if key is None and reverse is False:
        ordered.sort()
    else:
        ordered.sort(key=key, reverse=reverse)
    cdef ItemBlock block = sequence.cls.no_items
    try:
        gather_items(sequence.cls, &block, ordered)
        with cython.critical_section(sequence):
            if block.length != sequence.items.length:
                raise ValueError(f"the {name_of_type(sequence.cls)} was resized while it was being sorted")
            exchange_slice(&sequence.items, 0, 1, &block)
    finally:
        clear_block(&block)
    return 0


cdef extern from "Python.h":
    Py_ssize_t clipped_index "PyNumber_AsSsize_t"(object index, PyObject* null) except? -1


cdef Py_ssize_t as_index(TypedSequence sequence, object key) except? -1:
    if not PyIndex_Check(key):
        raise TypeError(f"{sequence.cls.__qualname__} indices are integers or slices, not {type(key).__qualname__!r}")
    return clipped_index(key, NULL)


cdef TypedSequence get_slice(TypedSequence sequence, object key):
    cdef Py_ssize_t start, stop, step, count
    PySlice_Unpack(key, &start, &stop, &step)
    cdef TypedSequence part = new_sequence(sequence.cls, sequence.cls)
    with cython.critical_section(sequence):
        count = PySlice_AdjustIndices(sequence.items.length, &start, &stop, step)
        append_copies(&part.items, &sequence.items, start, step, count)
    return part


cdef int set_slice(TypedSequence sequence, object key, object source) except -1:
    cdef Py_ssize_t start, stop, step, count
    cdef ItemBlock incoming = sequence.cls.no_items, removed = incoming
    check_writable(sequence)
    PySlice_Unpack(key, &start, &stop, &step)
    try:
        gather_items(sequence.cls, &incoming, source)
        with cython.critical_section(sequence):
            count = PySlice_AdjustIndices(sequence.items.length, &start, &stop, step)
            if count == incoming.length:
                exchange_slice(&sequence.items, start, step, &incoming)
            elif step != 1 or not sequence.growable:
                raise ValueError(f"cannot assign {incoming.length} items to a slice of {count}")
            else:
                check_resizable(sequence)
                # With the room made first, nothing can fail once an item is gone.
                make_room(&sequence.items, incoming.length - count)
                remove_slice(&sequence.items, start, 1, count, &removed)
                insert_block(&sequence.items, start, &incoming)
                trim_block(&sequence.items)
    finally:
        clear_block(&incoming)
        clear_block(&removed)
    return 0
