# What machine code calls without a frame. None of it runs other code or leaves an error: NULL fails a guard.

from libc.math cimport NAN, atan, cos, exp, fmod, log, sin, tan

cdef extern from "Python.h":
    long long int_or_overflow "PyLong_AsLongLongAndOverflow"(PyObject*, int* overflow)
    PyObject* new_character "PyUnicode_FromOrdinal"(int)
    PyObject* new_tuple "PyTuple_New"(Py_ssize_t)
    bint disable_collector "PyGC_Disable"()
    bint enable_collector "PyGC_Enable"()
    uint32_t str_character "PyUnicode_READ_CHAR"(PyObject*, Py_ssize_t)

cdef extern from "interpreter/native_layout.h":
    bint fs_collection_is_due()
    int64_t fs_order_ascii(PyObject* left, PyObject* right)
    PyObject* fs_new_range_iterator(int64_t start, int64_t stop, int64_t step)


cdef int64_t read_long_int(PyObject* box) noexcept:
    """INT64_MIN stands for any that does not fit."""
    cdef int64_t number
    cdef int overflow
    if fs_read_small_int(box, &number):
        return number
    number = int_or_overflow(box, &overflow)
    return INT64_MIN if overflow else number


cdef void native_incref(PyObject* obj) noexcept:
    incref(obj)


cdef void native_decref(PyObject* obj) noexcept:
    decref(obj)


cdef inline PyObject* without_error(PyObject* result) noexcept:
    if unlikely(result == NULL):
        clear_error()
    return result


cdef PyObject* concatenate(PyObject* left, PyObject* right) noexcept:
    if are_short_ascii(left, right):
        return fs_join_ascii(left, right, False)
    return without_error(concatenate_strs(left, right))


cdef PyObject* extend_string(PyObject* left, PyObject* right) noexcept:
    """Consumes the left one, unless it gives NULL."""
    if are_short_ascii(left, right):
        return fs_join_ascii(left, right, True)
    cdef PyObject* text = without_error(concatenate_strs(left, right))
    if text != NULL:
        decref(left)
    return text


cdef int64_t order_strings(PyObject* left, PyObject* right) noexcept:
    if is_compact_ascii(left) and is_compact_ascii(right):
        return fs_order_ascii(left, right)
    return order_of_strs(left, right)


cdef int64_t strings_differ(PyObject* left, PyObject* right) noexcept:
    cdef int same = fs_same_text(left, right)
    return order_of_strs(left, right) != 0 if same < 0 else not same


cdef PyObject* character_at(PyObject* text, int64_t index) noexcept:
    if index < 0:
        index += str_length(text)
    return character_for(str_character(text, index)) if <uint64_t>index < <uint64_t>str_length(text) else NULL


cdef PyObject* character_for(int64_t number) noexcept:
    return without_error(new_character(number)) if <uint64_t>number <= 0x10FFFF else NULL


cdef int64_t ordinal_of(PyObject* text) noexcept:
    return <int64_t>str_character(text, 0) if str_length(text) == 1 else -1


cdef int64_t integer_power(int64_t base, int64_t exponent) noexcept:
    """INT64_MIN stands for any that is not an int64."""
    cdef int64_t power = 1
    while exponent > 0:
        if exponent & 1 and fs_mul_overflows(power, base, &power):
            return INT64_MIN
        exponent >>= 1
        if exponent and fs_mul_overflows(base, base, &base):
            return INT64_MIN
    return power if exponent == 0 else INT64_MIN


cdef double float_modulo(double left, double right) noexcept:
    cdef double remainder = fmod(left, right)
    if remainder == 0:
        return 0.0 if right > 0 else -0.0
    return remainder + right if (remainder < 0) != (right < 0) else remainder


cdef double float_quotient(double left, double right) noexcept:
    """NaN unless both are positive."""
    if not (left > 0 and right > 0):
        return NAN
    cdef double quotient = (left - fmod(left, right)) / right
    return floor(quotient) + (quotient - floor(quotient) > 0.5)


cdef int native_truth(Word word) noexcept:
    cdef double number
    cdef int truth = quiet_truth(word)
    if truth < 0 and is_pointer(word) and is_exact_str(pointer_in(word)) and str_length(pointer_in(word)):
        return 1
    if truth >= 0 or read_float(word, &number):
        return truth if truth >= 0 else number != 0
    return 1 if is_pointer(word) and fs_is_always_true(type_of(pointer_in(word))) and is_plain(pointer_in(word)) else -1


cdef bint are_equal_only_if_same(PyObject* left, PyObject* right) noexcept:
    if not (is_plain_class(type_of(left)) and is_plain_class(type_of(right))):
        return False
    if type_of(left) == type_of(right):
        return fs_compares_by_identity(type_of(left)) or type_of(left) == type_of(TRUE_OBJECT)
    if not fs_compares_by_identity(type_of(left)):
        left, right = right, left
    return fs_compares_by_identity(type_of(left)) and (
        fs_compares_by_identity(type_of(right)) or type(<object>right) in (int, float, str, bool)
    )


cdef int is_plainly_instance(PyObject* obj, PyObject* cls) noexcept:
    """-1 if the answer might come from `__instancecheck__` or `__class__`."""
    cdef PyTypeObject* own = type_of(obj)
    if type_of(cls) != &PyType_Type:
        return -1
    if is_subtype(own, <PyTypeObject*>cls):
        return 1
    if class_slots(own).tp_getattro != class_slots(<PyTypeObject*>object).tp_getattro:
        return -1
    return 0 if class_member(own, <PyObject*>"__class__") == CLASS_DESCRIPTOR else -1


cdef PyObject* CLASS_DESCRIPTOR = class_member(<PyTypeObject*>object, <PyObject*>"__class__")


cdef PyObject* item_in_dict(PyObject* table, PyObject* key) noexcept:
    """Borrowed. The key is an exact str, and so must all the others be."""
    return fs_plain_dict_item(table, key)


cdef bint make_room_in_list(PyObject* items) noexcept:
    if append_raw(items, NONE_OBJECT) < 0:
        clear_error()
        return False
    set_size(items, sequence_size(items) - 1)
    decref(NONE_OBJECT)
    return True


cdef bint make_room_for_field(PyObject* instance) noexcept:
    try:
        return reserve(<Shaped>instance, (<Shaped>instance).capacity + 1) == 0
    except MemoryError:
        return False


cdef PyObject* member_by_memo(Body* body, int64_t index, PyObject* owner, PyObject* name, bint is_method) noexcept:
    """Borrowed."""
    cdef Memo* memo = find_memo(body.places[index].memos, fs_raw_tag(type_of(owner)))
    cdef PyObject* receiver = NULL
    cdef Instruction view  # the instruction itself may point at a single memo, or at none while it learns
    view.listed = <int32_t*>body.places[index].memos
    cdef PyObject* member = read_by_memo(&view, memo, owner, name, &receiver)
    return member if receiver == (owner if is_method else NULL) else NULL


cdef int64_t holds_int(PyObject* sequence, int64_t number) noexcept:
    """For a list or a tuple. -1 if the search meets anything but a small int."""
    cdef int64_t item
    cdef Py_ssize_t index
    for index in range(sequence_size(sequence)):
        if not fs_read_small_int(sequence_items(sequence)[index], &item):
            return -1
        if item == number:
            return 1
    return 0


cdef bint is_plain(PyObject* obj) noexcept:
    return is_plain_class(type_of(obj))


cdef int64_t inherited_length(PyObject* obj) noexcept:
    """-1 unless its class has its length from a built-in collection."""
    cdef MappingSlots* slots = class_slots(type_of(obj)).tp_as_mapping
    cdef bint is_built_in = slots != NULL and slots.mp_length in (
        slots_of(list).tp_as_mapping.mp_length, slots_of(tuple).tp_as_mapping.mp_length,
        slots_of(dict).tp_as_mapping.mp_length, slots_of(str).tp_as_mapping.mp_length,
    )
    if is_built_in or type(<object>obj) in (set, frozenset, bytes, bytearray):
        return len(<object>obj)
    return -1


cdef bint is_method_of_container(PyObject* builtin) noexcept:
    cdef PyObject* owner = (<BuiltinFunction*>builtin).m_self
    return owner != NULL and type(<object>owner) in (list, dict, set)


cdef PyObject* call_builtin(PyObject* function, Arguments args, size_t count) noexcept:
    return fs_call_directly(function, args, count)


cdef Word next_or_unset(PyObject* iterator) noexcept:
    cdef PyObject* item = next_slot(word_of(iterator))(iterator)
    if item == NULL and (pending_error() == NULL or error_matches(<PyObject*>StopIteration)):
        clear_error()
        return UNSET
    return word_of(item)


cdef void exhaust(PyObject* iterator) noexcept:
    """Lets the iterator of a list or a tuple, at its end, release that. Finalizers may run."""
    next_slot(word_of(iterator))(iterator)


cdef bint constructs_plainly(PyObject* cls) noexcept:
    return class_slots(type_of(cls)).tp_call == class_slots(&PyType_Type).tp_call and is_plain_class(type_of(cls))


# Machine code calls those that make a container only when no collection is due.

cdef bint may_allocate() noexcept:
    return not fs_collection_is_due()


cdef PyObject* native_list(Py_ssize_t size) noexcept:
    return without_error(recycled_list(size))


cdef PyObject* native_tuple(Py_ssize_t size) noexcept:
    return without_error(new_tuple(size))


ctypedef PyObject* (*ClosureMaker)(PyObject*, PyObject*, PyObject*) noexcept


cdef PyObject* native_closure(PyObject* maker, PyObject* code) noexcept:
    """A function whose cells are yet to be filled in. NULL if looking up its module's name could run other code."""
    if not fs_is_plain_dict(<PyObject*>(<Function>maker).globals):
        return NULL
    # Machine code has made sure that the first allocation starts no collection, but not the second.
    cdef bint was_collecting = PY_VERSION_HEX < 0x030C0000 and disable_collector()
    cdef PyObject* cells = new_tuple((<Code>code).free_count)
    cdef PyObject* function = NULL if cells == NULL else (<ClosureMaker>new_closure)(maker, code, cells)
    xdecref(cells)
    if was_collecting:
        enable_collector()
    return without_error(function)


cdef PyObject* new_empty_cell() noexcept:
    return without_error(empty_cell())


cdef PyObject* new_instance(PyTypeObject* cls) noexcept:
    return without_error((<Maker>class_slots(cls).tp_new)(<PyObject*>cls, <PyObject*>NO_ARGUMENTS, NULL))


cdef PyObject* native_shaped(PyTypeObject* cls, PyObject* shape) noexcept:
    return without_error(new_shaped(cls, shape))


cdef PyObject* iterator_of(PyObject* iterable) noexcept:
    return without_error((<UnaryHelper>class_slots(type_of(iterable)).tp_iter)(iterable))


cdef PyObject* inherited_iterator(PyObject* iterable) noexcept:
    """NULL unless its class has `__iter__` from a built-in collection or iterator."""
    cdef void* slot = class_slots(type_of(iterable)).tp_iter
    for sample in ITERABLES:
        if slot == class_slots(type_of(<PyObject*>sample)).tp_iter:
            return iterator_of(iterable) if is_plain(iterable) else NULL
    return NULL


cdef tuple ITERABLES = ([], iter(()), (), {}, {}.items(), {}.values(), {}.keys(), set(), "", range(0))


cdef PyObject* native_slice(PyObject* start, PyObject* stop, PyObject* step) noexcept:
    return without_error(new_slice(start, stop, step))


cdef PyObject* iterator_of_range(int64_t start, int64_t stop, int64_t step) noexcept:
    return without_error(fs_new_range_iterator(start, stop, step))


cdef void native_free_frame(Frame* frame) noexcept:
    free_frame(frame)
