# Machine code keeps a few of the floats, ints and short lists that it frees, to use again. Only a build whose
# counts it keeps in line does so, and that has a GIL.

cdef extern from "interpreter/native_layout.h":
    bint fs_has_one_digit(PyObject* exact_int)
    bint fs_fits_one_digit(int64_t number)
    PyObject* fs_write_digit(PyObject* exact_int, int64_t number)

cdef extern from "Python.h":
    void _Py_Dealloc(PyObject*)

cdef enum:
    POOL_SIZE = 32
    LONGEST_POOLED_LIST = 16

cdef struct Pool:
    int count
    PyObject* objects[POOL_SIZE]

cdef Pool spare_floats, spare_ints, spare_lists


cdef inline PyObject* take_from(Pool* pool) noexcept:
    pool.count -= 1
    set_reference_count(pool.objects[pool.count], 1)
    return pool.objects[pool.count]


cdef void deallocate(PyObject* obj) noexcept:
    cdef Pool* pool = NULL
    if is_exact_float(obj):
        pool = &spare_floats
    elif type_of(obj) == <PyTypeObject*>int and fs_has_one_digit(obj):
        pool = &spare_ints
    elif is_exact_list(obj) and spare_lists.count < POOL_SIZE and empty_without_freeing(obj):
        PyObject_GC_UnTrack(obj)
        pool = &spare_lists
    if pool == NULL or pool.count == POOL_SIZE:
        _Py_Dealloc(obj)
    else:
        pool.objects[pool.count] = obj
        pool.count += 1


cdef inline bint empty_without_freeing(PyObject* items) noexcept:
    """Releases a short list's items from its end, as CPython does, and stops at one that has no other owner."""
    cdef PyObject** places = (<ListObject*>items).ob_item
    cdef Py_ssize_t size = sequence_size(items)
    if (<ListObject*>items).allocated > LONGEST_POOLED_LIST:
        return False
    while size and reference_count(places[size - 1]) > 1:
        size -= 1
        decref(places[size])
    set_size(items, size)
    return size == 0


cdef inline PyObject* recycled_float(double number) noexcept:
    if spare_floats.count == 0:
        return new_float(number)
    cdef PyObject* box = take_from(&spare_floats)
    (<FloatObject*>box).ob_fval = number
    return box


cdef inline PyObject* recycled_int(int64_t number) noexcept:
    if spare_ints.count == 0 or not fs_fits_one_digit(number):
        return fs_new_int(number)
    return fs_write_digit(take_from(&spare_ints), number)


cdef inline PyObject* recycled_list(Py_ssize_t size) noexcept:
    """Its items must be written before any other code runs."""
    if spare_lists.count == 0 or size > LONGEST_POOLED_LIST:
        return new_list(size)
    cdef PyObject* items = take_from(&spare_lists)
    if (<ListObject*>items).allocated < size:
        decref(items)
        return new_list(size)
    set_size(items, size)
    start_tracking(items)
    return items
