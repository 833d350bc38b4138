# The short ways into callees other than a compiled function that takes its arguments as they come: bound methods,
# defaults, classes and a few built-ins. Whatever here gives False or NULL has had no effect.

cdef extern from "Python.h":
    PyTypeObject PyMethodDescr_Type
    int append_raw "PyList_Append"(PyObject*, PyObject*)
    void set_size "Py_SET_SIZE"(PyObject*, Py_ssize_t)

ctypedef PyObject* (*Maker)(PyObject* cls, PyObject* args, PyObject* keywords) noexcept

cdef object LEN = len
cdef object LIST_APPEND = list.append
cdef object OBJECT_INIT = object.__init__
cdef tuple NO_ARGUMENTS = ()


cdef inline int first_argument(Frame* frame, Instruction* pc) noexcept:
    return OPERATION_ROWS[pc.row].helper == <void*>do_call_method and lacks_receiver(frame, pc)


cdef void learn_callee(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* callee = object_in(frame, pc.b)
    if not is_pointer(word_of(callee)):
        return
    cdef Place* place = place_of(frame)
    cdef bint is_first = not place.seen
    if is_first:
        place.seen = 1 << PAIR_OTHER
    is_plain_class(type_of(callee))  # which a call with no binder would otherwise never ask
    if is_class(callee):
        if is_time_to_learn(pc):
            remember_constructor(place, pc, <PyTypeObject*>callee)
    elif is_first and layouts_are_known:
        remember_callee(place, pc, callee)
    is_plain_class(type_of(callee))  # for `is_plain_host_call`, next time
    # The inline forms take no keywords.
    if pc.c >= 0 or word_at(frame, pc.c)[0] != word_of(NONE_OBJECT):
        return
    cdef int count = pc.d - first_argument(frame, pc), handler = DO_CALL_ANY
    if is_compiled(callee) and (<Function>callee).body.plain_arity in (count, -1):
        handler = DO_CALL if OPERATION_ROWS[pc.row].helper == <void*>do_call else DO_CALL_METHOD
    elif callee == <PyObject*>LEN and count == pc.d == 1 and layouts_are_known:
        handler = DO_CALL_LEN
    elif callee == <PyObject*>LIST_APPEND and count == pc.d == 2 and layouts_are_known:
        handler = DO_CALL_APPEND
    elif callee == <PyObject*>SUPER_METHOD and count == pc.d == 4 and layouts_are_known:
        handler = DO_CALL_SUPER
    if pc.handler != handler:
        pc.handler = handler if is_first else DO_CALL_ANY


cdef void remember_callee(Place* place, Instruction* pc, PyObject* callee) noexcept:
    cdef Memo memo = Memo(1 | OF_CLASS << 1, MEMO_CALLEE, 0, FORM_NONE, 0, is_bound_method(callee), NULL, NULL, NULL)
    if memo.offset:
        callee = method_function(callee)
    # The closures of one code come and go.
    if is_compiled(callee) and tuple_size(<PyObject*>(<Function>callee).closure):
        callee = (<Function>callee).body.code
    elif callee == <PyObject*>OBJECT_INIT:
        memo.value = callee  # it takes no weak reference, and needs none
    remember(place, pc, memo, callee if supports_weak_references(type_of(callee)) else <PyObject*>type_of(callee))


cdef void remember_constructor(Place* place, Instruction* pc, PyTypeObject* cls) noexcept:
    cdef Memo memo = new_memo(cls, OF_CLASS)
    cdef PyObject* init = class_member(cls, <PyObject*>"__init__")
    if class_slots(cls).tp_new == slots_of(object).tp_new and init != NULL and is_compiled(init):
        if not (<Function>init).code.is_prepared:
            return  # until this call has prepared it
        if not suspends((<Function>init).code):
            memo.kind, memo.value = MEMO_CONSTRUCTOR, init
    remember(place, pc, memo, <PyObject*>cls)


cdef bint suspends(Code code) noexcept:
    cdef int i
    for i in range(code.length):
        if OPERATION_ROWS[code.body.start[i].row].helper == <void*>do_start:
            return True
    return False


cdef inline bint is_built_in(PyObject* callee) noexcept:
    return type_of(callee) == &PyCFunction_Type or type_of(callee) == &PyMethodDescr_Type


cdef inline Memo* memo_for_class(Frame* frame, Instruction* pc, PyObject* cls) noexcept:
    return find_memo(frame.body.places[pc - frame.body.start].memos, fs_raw_tag(<PyTypeObject*>cls) | OF_CLASS)


cdef inline bint is_plain_host_call(Machine* machine, Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* callee = object_in(frame, pc.b)
    if not is_pointer(word_of(callee)) or pc.d > MOST_ARGUMENTS_ON_STACK or needs_attention(machine):
        return False
    if likely(is_built_in(callee)):
        return True
    if is_compiled(callee) or is_bound_method(callee) and is_compiled(method_function(callee)):
        return False
    if is_class(callee) and layouts_are_known and memo_for_class(frame, pc, callee).kind != MEMO_GENERAL:
        return False
    return is_callable(callee) and is_known_plain(type_of(callee))


cdef Frame* enter_any "fs_enter_any"(Machine* machine, Frame* frame, Instruction* pc, int first) noexcept:
    cdef PyObject* callee = object_in(frame, pc.b)
    cdef PyObject* receiver = NULL
    if not is_pointer(word_of(callee)):
        return NULL
    if is_bound_method(callee):
        callee, receiver = method_function(callee), method_receiver(callee)
    elif class_slots(type_of(callee)).tp_call == class_slots(&PyType_Type).tp_call and is_class(callee):
        return enter_constructor(machine, frame, pc, callee, first)
    return enter_with_receiver(machine, frame, pc, callee, receiver, pc.listed + first, pc.d - first)


cdef inline bint accepts(Machine* machine, PyObject* function, int count) noexcept:
    """Whether this is a compiled function that may be entered now, with so many positional arguments."""
    if not is_compiled(function) or not may_enter(machine):
        return False
    cdef int missing = (<Function>function).body.plain_arity - count
    if likely(missing == 0):
        return not FS_FREE_THREADED or fs_load(&(<Function>function).body.start) != NULL
    cdef PyObject* defaults = <PyObject*>(<Function>function).defaults
    return not FS_FREE_THREADED and missing > 0 and defaults != NONE_OBJECT and missing <= tuple_size(defaults)


cdef inline Frame* enter_with_receiver(
    Machine* machine, Frame* frame, Instruction* pc, PyObject* function, PyObject* receiver, int32_t* listed, int count
) noexcept:
    """The receiver may be NULL. Releases the instruction's first operand."""
    cdef int i, given = count + (receiver != NULL)
    if not accepts(machine, function, given):
        return NULL
    for i in range(count):
        if unlikely(not can_take(frame, listed[i] & ~1, listed[i] & 1)):
            return NULL
    cdef Frame* callee = new_frame((<Function>function).body, function)
    if unlikely(callee == NULL):
        clear_error()
        return NULL
    cdef Word* registers = object_registers(callee)
    if receiver != NULL:
        registers[0] = word_of(new_ref(receiver))
    for i in range(count):
        take_operand(frame, listed[i] & ~1, listed[i] & 1, registers + given - count + i)
    cdef PyObject* defaults = <PyObject*>(<Function>function).defaults
    for i in range(given, callee.body.plain_arity):
        registers[i] = word_of(new_ref(tuple_item(defaults, tuple_size(defaults) - callee.body.plain_arity + i)))
    frame.pc = pc
    if pc.consumes & CONSUMES_B:
        drop_word(word_at(frame, pc.b))
    push_frame(machine, frame, callee)
    return callee


cdef inline Frame* enter_constructor(
    Machine* machine, Frame* frame, Instruction* pc, PyObject* cls, int first
) noexcept:
    cdef Memo* memo = memo_for_class(frame, pc, cls)
    if memo.kind != MEMO_CONSTRUCTOR or not fs_is_still_tracked(memo.value) or not is_plain_class(type_of(cls)):
        return NULL
    if not accepts(machine, memo.value, pc.d - first + 1):
        return NULL
    cdef Frame* callee = NULL
    cdef PyObject* init = new_ref(memo.value)
    frame.pc = pc
    cdef PyObject* instance = (<Maker>class_slots(<PyTypeObject*>cls).tp_new)(cls, <PyObject*>NO_ARGUMENTS, NULL)
    if instance == NULL:
        clear_error()
    else:
        callee = enter_with_receiver(machine, frame, pc, init, instance, pc.listed + first, pc.d - first)
    if likely(callee != NULL):
        callee.instance = instance
    else:
        xdecref(instance)
    decref(init)
    return callee


cdef Instruction* finish_constructor "fs_finish_constructor"(Machine* machine, Frame* frame, Word result) except NULL:
    """Returns from an `__init__`, whose caller gets the instance. Steals `result`."""
    cdef Frame* caller = pop_frame(machine, frame)
    cdef PyObject* instance = frame.instance
    frame.instance = NULL
    release_frame(frame)
    if likely(result == word_of(NONE_OBJECT)):
        decref(NONE_OBJECT)
        return give_to_caller(caller, word_of(instance)).pc + 1
    decref(instance)
    cdef PyObject* returned = object_from(result)
    if returned == NULL:
        return NULL
    name = class_name(type_of(returned)).decode()
    decref(returned)
    raise TypeError(f"__init__() should return None, not '{name}'")


cdef void learn_subscript(Frame* frame, Instruction* pc) noexcept:
    """For a `getitem` on an object whose class has no `__meta_object__`."""
    held_class = type(<object>object_in(frame, pc.b))
    cdef PyTypeObject* cls = <PyTypeObject*>held_class
    cdef Memo memo
    if find_memo(place_of(frame).memos, fs_raw_tag(cls)).kind != MEMO_METHOD:
        if not class_slots(cls).tp_flags & Py_TPFLAGS_HEAPTYPE or not is_time_to_learn(pc):
            return
        memo = new_memo(cls, 0)
        memo.kind, memo.value = MEMO_METHOD, class_member(cls, <PyObject*>"__getitem__")
        if memo.value == NULL or not is_compiled(memo.value):
            return
        if remember(place_of(frame), pc, memo, <PyObject*>cls) == NULL:
            return
    pc.handler, pc.listed = DO_SUBSCRIPT, <int32_t*>place_of(frame).memos


cdef inline Frame* enter_subscript(Machine* machine, Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* owner = object_in(frame, pc.b)
    cdef int32_t key = pc.c | (pc.consumes & CONSUMES_C != 0)
    cdef Word index = word_at(frame, pc.c)[0]
    if not is_pointer(word_of(owner)) or is_pointer(index) and not is_known_plain(type_of(pointer_in(index))):
        return NULL
    cdef Memo* memo = find_memo(memos_of(pc), fs_raw_tag(type_of(owner)))
    if memo.kind != MEMO_METHOD or not fs_is_still_tracked(memo.value):
        return NULL
    return enter_with_receiver(machine, frame, pc, memo.value, owner, &key, 1)


cdef inline bint call_len(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* sized = object_in(frame, pc.listed[0] & ~1)
    cdef Word length
    if word_at(frame, pc.b)[0] != word_of(<PyObject*>LEN) or not is_pointer(word_of(sized)) or plain_length(sized) < 0:
        return False
    tag_int(plain_length(sized), &length)
    frame.pc = pc
    if pc.listed[0] & 1:
        drop_word(word_at(frame, pc.listed[0] - 1))
    put_result(frame, pc, length)
    return True


cdef inline bint call_append(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* items = object_in(frame, pc.listed[0] & ~1)
    if word_at(frame, pc.b)[0] != word_of(<PyObject*>LIST_APPEND) or not is_pointer(word_of(items)):
        return False
    if not is_exact_list(items):
        return False
    cdef Py_ssize_t size = sequence_size(items)
    if unlikely(size >= (<ListObject*>items).allocated):
        if append_raw(items, NONE_OBJECT) < 0:
            clear_error()
            return False
        set_size(items, size)
        decref(NONE_OBJECT)
    cdef PyObject* item = take_boxed(frame, pc.listed[1] & ~1, pc.listed[1] & 1, NULL)
    if unlikely(item == NULL):
        return False
    (<ListObject*>items).ob_item[size] = item
    set_size(items, size + 1)
    frame.pc = pc
    if pc.listed[0] & 1:
        drop_word(word_at(frame, pc.listed[0] - 1))
    put_result(frame, pc, word_of(new_ref(NONE_OBJECT)))
    return True
