# Reading and writing a slice of a list without making the slice object.

cdef extern from "Python.h":
    Py_ssize_t PY_SSIZE_T_MIN
    Py_ssize_t adjust_slice "PySlice_AdjustIndices"(Py_ssize_t, Py_ssize_t* start, Py_ssize_t* stop, Py_ssize_t step)
    PyObject* new_list "PyList_New"(Py_ssize_t)

cdef struct Slice:
    Py_ssize_t start, stop, step, length


cdef inline bint read_bound(Word word, Py_ssize_t if_none, Py_ssize_t* bound) noexcept:
    cdef int64_t number = if_none
    cdef bint is_plain = word == word_of(NONE_OBJECT) or read_int(word, &number)
    bound[0] = number
    return is_plain and bound[0] == number


cdef inline bint read_slice(Word start, Word stop, Word step, PyObject* items, Slice* found) noexcept:
    """Whether these are small ints or None, and `items` is an exact list."""
    if FS_FREE_THREADED or not is_pointer(word_of(items)) or not is_exact_list(items):
        return False
    if not read_bound(step, 1, &found.step) or found.step == 0:
        return False
    if not read_bound(start, 0 if found.step > 0 else PY_SSIZE_T_MAX, &found.start):
        return False
    if not read_bound(stop, PY_SSIZE_T_MAX if found.step > 0 else PY_SSIZE_T_MIN, &found.stop):
        return False
    found.length = adjust_slice(sequence_size(items), &found.start, &found.stop, found.step)
    return True


cdef PyObject* slice_of_list(PyObject* items, Word start, Word stop, Word step) noexcept:
    """A new reference. NULL, with no error and no effect, leaves it to CPython."""
    cdef Slice part
    cdef Py_ssize_t i
    if not read_slice(start, stop, step, items, &part):
        return NULL
    cdef Py_ssize_t size = sequence_size(items)
    cdef PyObject* made = recycled_list(part.length)
    # On 3.11 making a list can start a collection.
    if unlikely(made == NULL or sequence_size(items) != size):
        clear_error()
        xdecref(made)
        return NULL
    cdef PyObject** source = (<ListObject*>items).ob_item + part.start
    for i in range(part.length):
        (<ListObject*>made).ob_item[i] = new_ref(source[i * part.step])
    return made


cdef bint swap_into_slice(PyObject* items, Word start, Word stop, Word step, PyObject* values) noexcept:
    """Assigns a list of the same length that nothing else can see, and leaves the old items in that list."""
    cdef Slice part
    cdef Py_ssize_t i
    if not is_pointer(word_of(values)) or not is_exact_list(values) or not is_unshared(values) or values == items:
        return False
    if not read_slice(start, stop, step, items, &part) or part.length != sequence_size(values):
        return False
    cdef PyObject** target = (<ListObject*>items).ob_item + part.start
    cdef PyObject** source = (<ListObject*>values).ob_item
    for i in range(part.length):
        target[i * part.step], source[i] = source[i], target[i * part.step]
    return True


cdef Instruction* use_slice "fs_use_slice"(Frame* frame, Instruction* pc) noexcept:
    """Runs a `make_slice` and the `getitem` or `setitem` that consumes it. NULL, with no effect, if it cannot."""
    cdef Instruction* use = pc + 1
    cdef Word start = word_at(frame, pc.b)[0], stop = word_at(frame, pc.c)[0], step = word_at(frame, pc.d)[0]
    cdef PyObject* made = NULL
    frame.pc = use
    if use.a:
        made = slice_of_list(object_in(frame, use.b), start, stop, step)
        if made == NULL:
            return NULL
    elif not use.consumes & CONSUMES_D:
        return NULL
    elif not swap_into_slice(object_in(frame, use.b), start, stop, step, object_in(frame, use.d)):
        return NULL
    place_of(frame).seen |= 1 << PAIR_OTHER
    drop_operands(frame, pc)
    drop_operands(frame, use)
    if made != NULL:
        put_word(word_at(frame, use.a), word_of(made))
    return use + 1
