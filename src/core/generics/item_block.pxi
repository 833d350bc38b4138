# ItemBlock: contiguous items of one kind. Only clear_block runs Python code, and nothing here locks.

from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc, PyMem_Realloc
from libc.string cimport memmove

cdef struct ItemBlock:
    char* data           # for KIND_REFERENCE, an array of owned PyObject*, none of them NULL
    Py_ssize_t length
    Py_ssize_t capacity
    Py_ssize_t itemsize
    ValueKind kind


cdef inline ItemBlock empty_block(ValueKind kind, Py_ssize_t itemsize) noexcept:
    return ItemBlock(NULL, 0, 0, itemsize, kind)


cdef inline char* item_place(ItemBlock* block, Py_ssize_t index) noexcept:
    return block.data + index * block.itemsize


cdef inline PyObject** references_in(ItemBlock* block) noexcept:
    return <PyObject**>block.data


cdef inline bint is_product_in_range(Py_ssize_t count, Py_ssize_t size) noexcept:
    # The first test spares small numbers a division.
    return (count | size) >> 15 == 0 or size == 0 or count <= PY_SSIZE_T_MAX // size


cdef inline bint try_capacity(ItemBlock* block, Py_ssize_t capacity) noexcept:
    if not is_product_in_range(capacity, block.itemsize):
        return False
    cdef size_t size = capacity * block.itemsize
    cdef char* data = <char*>(PyMem_Malloc(size) if block.data == NULL else PyMem_Realloc(block.data, size))
    if data == NULL:
        return False
    block.data, block.capacity = data, capacity
    return True


cdef inline int reserve_items(ItemBlock* block, Py_ssize_t capacity) except -1:
    if capacity > block.capacity and not try_capacity(block, capacity):
        raise MemoryError
    return 0


cdef inline int make_room(ItemBlock* block, Py_ssize_t extra) except -1:
    """The first allocation is exact; later ones leave a quarter spare, so that appending takes linear time."""
    if likely(extra <= block.capacity - block.length):
        return 0
    if extra > PY_SSIZE_T_MAX // 2 - block.length:
        raise MemoryError
    return reserve_items(block, block.length + max(extra, block.length // 4 + 4 if block.length else 0))


cdef inline void trim_block(ItemBlock* block) noexcept:
    if block.length < block.capacity // 4 and block.capacity > 16:
        try_capacity(block, 2 * block.length)


cdef int allocate_zeros(ItemBlock* block, Py_ssize_t length) except -1:
    """For an empty block of a value type."""
    block.data = <char*>PyMem_Calloc(length, block.itemsize)
    if block.data == NULL:
        raise MemoryError
    block.length = block.capacity = length
    return 0


cdef inline void clear_block(ItemBlock* block) noexcept:
    """Empties the block first, since a finalizer may look at it."""
    if block.data == NULL:
        return
    cdef ItemBlock old = block[0]
    block[0] = empty_block(old.kind, old.itemsize)
    if old.kind == KIND_REFERENCE:
        release_references(references_in(&old), old.length)
    PyMem_Free(old.data)


cdef inline void copy_item(char* target, const char* source, Py_ssize_t itemsize) noexcept:
    # A constant size is one instruction instead of a call.
    if itemsize == 8:
        memcpy(target, source, 8)
    elif itemsize == 4:
        memcpy(target, source, 4)
    else:
        memcpy(target, source, itemsize)


cdef inline void copy_references(PyObject** target, Arguments source, Py_ssize_t step, Py_ssize_t count) noexcept:
    cdef Py_ssize_t i
    for i in range(count):
        target[i] = new_ref(source[i * step])


cdef inline void swap_items(char* left, char* right, Py_ssize_t itemsize) noexcept:
    cdef uint64_t spare
    cdef Py_ssize_t done = 0
    while itemsize - done >= 8:
        memcpy(&spare, left + done, 8)
        memcpy(left + done, right + done, 8)
        memcpy(right + done, &spare, 8)
        done += 8
    while done < itemsize:
        left[done], right[done] = right[done], left[done]
        done += 1


cdef inline int append_copies(
    ItemBlock* block, ItemBlock* source, Py_ssize_t start, Py_ssize_t step, Py_ssize_t count
) except -1:
    """Appends a slice of `source`, which may be `block` itself."""
    cdef Py_ssize_t i
    if count == 0:
        return 0
    make_room(block, count)
    cdef char* target = item_place(block, block.length)
    cdef char* first = item_place(source, start)
    if block.kind == KIND_REFERENCE:
        copy_references(<PyObject**>target, <PyObject**>first, step, count)
    elif step == 1:
        memcpy(target, first, count * block.itemsize)
    else:
        for i in range(count):
            copy_item(target + i * block.itemsize, first + i * step * block.itemsize, block.itemsize)
    block.length += count
    return 0


cdef int repeat_block(ItemBlock* block, Py_ssize_t times) except -1:
    """Makes it `times` as long, which is at least 1."""
    cdef Py_ssize_t i, done = block.length * block.itemsize, total
    if block.length == 0:
        return 0
    if not is_product_in_range(times, block.length):
        raise MemoryError
    reserve_items(block, block.length * times)
    if block.kind == KIND_REFERENCE:
        for i in range(block.length):
            fs_incref_times(references_in(block)[i], times - 1)
    total = done * times
    while done < total:
        memcpy(block.data + done, block.data, min(done, total - done))
        done += min(done, total - done)
    block.length *= times
    return 0


cdef void reverse_block(ItemBlock* block) noexcept:
    cdef Py_ssize_t i, last = block.length - 1
    cdef uint64_t* words = <uint64_t*>block.data
    if block.kind == KIND_REFERENCE and block.itemsize == 8:
        for i in range(block.length // 2):
            words[i], words[last - i] = words[last - i], words[i]
    else:
        for i in range(block.length // 2):
            swap_items(item_place(block, i), item_place(block, last - i), block.itemsize)


cdef void exchange_slice(ItemBlock* block, Py_ssize_t start, Py_ssize_t step, ItemBlock* other) noexcept:
    """Swaps all the items of `other` with as many of `block`."""
    cdef Py_ssize_t i
    if step == 1 and other.length:
        swap_items(item_place(block, start), other.data, other.length * block.itemsize)
        return
    for i in range(other.length):
        swap_items(item_place(block, start + i * step), item_place(other, i), block.itemsize)


cdef inline void move_tail(ItemBlock* block, Py_ssize_t start, Py_ssize_t distance) noexcept:
    """Moves the items from `start` on, which changes the length. There must be room."""
    if start < block.length:
        memmove(item_place(block, start + distance), item_place(block, start), (block.length - start) * block.itemsize)
    block.length += distance


cdef int remove_slice(
    ItemBlock* block, Py_ssize_t start, Py_ssize_t step, Py_ssize_t count, ItemBlock* removed
) except -1:
    """Moves the references that it removes to the empty block `removed`."""
    cdef Py_ssize_t i, between
    if count == 0:
        return 0
    if step < 0:
        start, step = start + (count - 1) * step, -step
    if block.kind == KIND_REFERENCE:
        reserve_items(removed, count)
        for i in range(count):
            references_in(removed)[i] = references_in(block)[start + i * step]
        removed.length = count
    if step > 1 and count > 1:
        between = (step - 1) * block.itemsize
        for i in range(count - 1):
            memmove(item_place(block, start + i * (step - 1)), item_place(block, start + i * step + 1), between)
    move_tail(block, start + (count - 1) * step + 1, -count)
    return 0


cdef inline int insert_block(ItemBlock* block, Py_ssize_t index, ItemBlock* incoming) except -1:
    """Moves the items out of `incoming`."""
    if incoming.length == 0:
        return 0
    if block.capacity == 0:
        block[0], incoming[0] = incoming[0], block[0]
        return 0
    make_room(block, incoming.length)
    move_tail(block, index, incoming.length)
    memcpy(item_place(block, index), incoming.data, incoming.length * block.itemsize)
    incoming.length = 0
    return 0
