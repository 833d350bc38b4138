# The helpers of the operations on objects that CPython has no one function for.

from cpython.list cimport PyList_New
from cpython.object cimport Py_EQ, Py_GE, Py_GT, Py_LE, Py_LT, Py_NE, PyObject_RichCompare, PyObject_TypeCheck
from cpython.tuple cimport PyTuple_New


cdef inline const char* class_name(PyTypeObject* cls) noexcept:
    return class_slots(cls).tp_name


cdef str name_of_class(object instance):
    """What CPython's messages call the class of an object."""
    return class_name(type_of(<PyObject*>instance)).decode()


cdef void give_python_name(object cls, const char* name) noexcept:
    """Names a class after the one of CPython's that it stands for, so that messages and `type(x).__name__` agree."""
    class_slots(<PyTypeObject*>cls).tp_name = name


cdef inline bint is_callable(PyObject* obj) noexcept:
    return class_slots(type_of(obj)).tp_call != NULL


cdef object compare_lt(object left, object right):
    return PyObject_RichCompare(left, right, Py_LT)


cdef object compare_le(object left, object right):
    return PyObject_RichCompare(left, right, Py_LE)


cdef object compare_eq(object left, object right):
    return PyObject_RichCompare(left, right, Py_EQ)


cdef object compare_ne(object left, object right):
    return PyObject_RichCompare(left, right, Py_NE)


cdef object compare_gt(object left, object right):
    return PyObject_RichCompare(left, right, Py_GT)


cdef object compare_ge(object left, object right):
    return PyObject_RichCompare(left, right, Py_GE)


cdef object raise_to_power(object base, object exponent):
    return base ** exponent


cdef object raise_to_power_in_place(object base, object exponent):
    base **= exponent
    return base


cdef int delete_member(object target, object name) except -1:
    delattr(target, name)
    return 0


cdef int is_exactly(object value, object cls) except -1:
    return type(value) is cls


cdef object cast_object(object value, object cls):
    if not isinstance(value, cls):
        raise TypeError(f"expected {cls.__qualname__}, not {type(value).__qualname__!r}")
    return value


cdef int append_item(object items, object item) except -1:
    (<list?>items).append(item)
    return 0


cdef int find_case(object subject, object cases) except -1:
    """The number of the first of `cases` that equals `subject`, counted from one. Zero when none does."""
    if type(subject) is int or type(subject) is str:
        return (<dict?>cases).get(subject, 0)
    for test, number in (<dict?>cases).items():
        if subject == test:
            return number
    return 0


cdef Instruction* fill_from_listed(Frame* frame, Instruction* pc, object sequence) except NULL:
    cdef int i
    for i in range(pc.d):
        sequence_items(<PyObject*>sequence)[i] = new_ref(object_at(frame, pc.listed[i] & ~1))
    drop_listed(frame, pc)
    return finish_with(frame, pc, sequence)


cdef Instruction* do_make_tuple(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    box_listed(frame, pc, 0)
    return fill_from_listed(frame, pc, PyTuple_New(pc.d))


cdef Instruction* do_make_list(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    box_listed(frame, pc, 0)
    return fill_from_listed(frame, pc, PyList_New(pc.d))


cdef Instruction* do_make_slice(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef PyObject* start = object_at(frame, pc.b)
    cdef PyObject* stop = object_at(frame, pc.c)
    return finish(frame, pc, new_slice(start, stop, object_at(frame, pc.d)))


cdef inline int box_listed(Frame* frame, Instruction* pc, int first) except -1:
    cdef int i
    for i in range(first, pc.d):
        object_at(frame, pc.listed[i] & ~1)
    return 0


cdef Instruction* do_move(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish(frame, pc, new_ref(object_at(frame, pc.b)))


cdef Instruction* do_check_set(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    object_at(frame, pc.b)
    return pc + 1


cdef inline Py_ssize_t plain_length(PyObject* obj) noexcept:
    """That of an exact list, tuple, dict or str, and -1 for anything else."""
    if is_exact_list(obj) or is_exact_tuple(obj):
        return sequence_size(obj)
    if is_exact_dict(obj):
        return dict_size(obj)
    # Before 3.12 a str may not be ready.
    return str_length(obj) if PY_VERSION_HEX >= 0x030C0000 and is_exact_str(obj) else -1


cdef inline int quiet_truth(Word word) noexcept:
    """1 or 0 where no other code need run, and otherwise -1."""
    cdef int truth = plain_truth(word)
    cdef int64_t number
    if likely(truth >= 0) or not is_pointer(word):
        return truth
    if read_int(word, &number):
        return number != 0
    number = plain_length(pointer_in(word))
    if number >= 0:
        return number != 0
    cdef PyTypeObject* cls = type_of(pointer_in(word))
    return 1 if fs_is_always_true(cls) and is_known_plain(cls) and not some_binder_distrusts else -1


cdef Instruction* do_jump_if(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    is_plain_class(type_of(object_at(frame, pc.b)))  # for `quiet_truth`, next time
    cdef bint truth = <object>object_at(frame, pc.b)
    drop_operands(frame, pc)
    return jump_target(pc) if truth == (pc.handler == DO_JUMP_IF) else pc + 1


cdef Instruction* do_jump_if_same(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef bint same = object_at(frame, pc.b) == object_at(frame, pc.c)
    drop_operands(frame, pc)
    return jump_target(pc) if same == (pc.handler == DO_JUMP_IF_SAME) else pc + 1
