# The buffer protocol, both ways: exporting the items of a value type, and viewing or copying another's.

from cpython.buffer cimport (
    Py_buffer, PyBUF_FORMAT, PyBUF_FULL_RO, PyBUF_ND, PyBUF_STRIDES, PyBUF_WRITABLE,
    PyBuffer_IsContiguous, PyBuffer_Release, PyBuffer_ToContiguous, PyObject_CheckBuffer, PyObject_GetBuffer,
)
from cpython.memoryview cimport PyMemoryView_GET_BUFFER

cdef uint64_t no_bytes


cdef class BufferExporter(TypedSequence):
    """The second base of an array or vector of a value type."""

    def __getbuffer__(self, Py_buffer* view, int flags) -> None:
        if self.items.kind == KIND_REFERENCE:
            raise BufferError("only a sequence of a value type has a buffer")
        if flags & PyBUF_WRITABLE and self.is_readonly:
            raise BufferError(f"this {self.cls.__qualname__} is a read-only view")
        with cython.critical_section(self):
            self.exports += 1
        view.obj = self
        view.buf = <char*>&no_bytes if self.items.data == NULL else self.items.data
        view.len = self.items.length * self.items.itemsize
        view.itemsize, view.readonly, view.ndim = self.items.itemsize, self.is_readonly, 1
        view.format = <char*>(<ValueType>self.cls.item).buffer_format if flags & PyBUF_FORMAT else NULL
        view.shape = &self.items.length if flags & PyBUF_ND else NULL
        view.strides = &self.items.itemsize if flags & PyBUF_STRIDES == PyBUF_STRIDES else NULL
        view.suboffsets = NULL
        view.internal = NULL

    def __releasebuffer__(self, Py_buffer* _view) -> None:
        with cython.critical_section(self):
            self.exports -= 1

    @property
    def nbytes(self) -> int:
        """The bytes that all items take."""
        return self.items.length * self.items.itemsize

    @property
    def readonly(self) -> bool:
        """Whether this is a read-only view."""
        return self.is_readonly != 0

    def tobytes(self) -> bytes:
        """A copy of the items' bytes."""
        return memoryview(self).tobytes()

    @classmethod
    def frombytes(cls, data: object, /) -> object:
        """A copy of the items in a bytes-like object, at any alignment."""
        cdef TypedSequence sequence = new_sequence_of(cls, 0)
        append_bytes(sequence.cls, &sequence.items, PyMemoryView_GET_BUFFER(source := memoryview(data)))
        source.release()
        return sequence


manage_items(BufferExporter)


cdef class FixedSequence(TypedSequence):
    """The base of Array."""

    @classmethod
    def view(cls, buffer: object, /, *, bint readonly=False) -> object:
        """An array over the memory of `buffer`, which holds items of this type or plain bytes."""
        cdef TypedSequence array = new_sequence_of(cls, 0)
        cdef ValueType item = value_item_type(array.cls)
        if array.growable:
            raise TypeError("only an Array can be a view")
        lender = memoryview(buffer)
        cdef Py_buffer* source = PyMemoryView_GET_BUFFER(lender)
        if not has_format_of(source, item) and not is_plain_bytes(source, buffer):
            generics_module("formats").check_format(item, lender.format, source.itemsize)
        if not PyBuffer_IsContiguous(source, c'C'):
            raise ValueError("cannot view a buffer that is not C-contiguous")
        cdef Py_ssize_t length = count_whole_items(item, source)
        if length and <uintptr_t>source.buf % item.alignment:
            raise ValueError(f"cannot view a buffer that is not aligned to {item.alignment} bytes; frombytes() copies")
        array.lender, array.is_readonly = new_ref(<PyObject*>lender), readonly or source.readonly
        array.items.data, array.items.length, array.items.capacity = <char*>source.buf, length, length
        return array


manage_items(FixedSequence)


cdef ValueType value_item_type(SequenceClass cls):
    if cls.no_items.kind == KIND_REFERENCE:
        raise TypeError(f"{cls.__qualname__} holds references, which no buffer can")
    return <ValueType>cls.item


cdef inline bint has_format_of(Py_buffer* source, ValueType item) except -1:
    return source.itemsize == item.itemsize and strcmp(source.format or b"B", item.buffer_format) == 0


cdef bint is_plain_bytes(Py_buffer* source, object exporter) except -1:
    """An array of uint8 has the same format as an mmap, but it has declared what it holds."""
    if strcmp(source.format, b"B") != 0 or isinstance(exporter, TypedSequence):
        return False
    return not hasattr(exporter, "dtype") and not hasattr(exporter, "typecode")


cdef Py_ssize_t count_whole_items(ValueType item, Py_buffer* source) except -1:
    if source.len % item.itemsize:
        raise ValueError(f"{source.len} bytes are not a whole number of {item!r} items, which take {item.itemsize}")
    return source.len // item.itemsize


cdef int append_bytes(SequenceClass cls, ItemBlock* block, Py_buffer* source) except -1:
    cdef Py_ssize_t count = count_whole_items(value_item_type(cls), source)
    if count:
        make_room(block, count)
        PyBuffer_ToContiguous(item_place(block, block.length), source, source.len, c'C')
        block.length += count
    return 0


cdef bint gather_from_buffer(SequenceClass cls, ItemBlock* block, object exporter) except -1:
    """Copies a one-dimensional buffer of the right items. False for anything else, which must be iterated."""
    cdef ValueType item = <ValueType>cls.item
    cdef Py_buffer source
    # A subclass, such as a masked array, may give other items than its buffer holds.
    if not PyObject_CheckBuffer(exporter) or overrides_iteration(type(exporter)):
        return False
    try:
        PyObject_GetBuffer(exporter, &source, PyBUF_FULL_RO)
    except (BufferError, ValueError):
        return False
    try:
        if source.ndim != 1 or source.itemsize != item.itemsize:
            return False
        if not has_format_of(&source, item):
            if not generics_module("formats").describes(item, (source.format or b"B").decode()):
                return False
        append_bytes(cls, block, &source)
        return True
    finally:
        PyBuffer_Release(&source)


cdef bint overrides_iteration(object cls) except -1:
    for base in cls.__mro__:
        if not slots_of(base).tp_flags & Py_TPFLAGS_IMMUTABLETYPE and {"__iter__", "__getitem__"} & vars(base).keys():
            return True
    return False
