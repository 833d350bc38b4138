# The short way to a global variable. The instruction keeps a hint of where dicts have it, which needs no invalidation,
# so one code serves any number of scopes.

cdef extern from "Python.h":
    int store_in_dict "PyDict_SetItem"(PyObject* table, PyObject* key, PyObject* value)


cdef void learn_global(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* namespace = globals_of(frame)
    cdef PyObject* builtins = <PyObject*>(<Function>frame.function).builtins
    cdef PyObject* name = object_in(frame, pc.b)
    cdef bint reads = OPERATION_ROWS[pc.row].helper == <void*>do_load_global
    if not (layouts_are_known and pc.b < 0 and is_pointer(word_of(name)) and is_exact_str(name)):
        return
    note_scope(<Function>frame.function)
    pc.d = fs_dict_hint(namespace, name)
    if pc.d and not reads:
        REBOUND_NAMES[hash(<object>name) & REBOUND_NAME_MASK] = True
    if pc.d:
        pc.handler = DO_LOAD_GLOBAL if reads else DO_STORE_GLOBAL
    elif reads and is_exact_dict(builtins):
        pc.d = fs_dict_hint(builtins, name)
        pc.handler = DO_LOAD_BUILTIN if pc.d else DO_HELPER
    else:
        pc.handler = DO_HELPER


cdef inline PyObject** hinted_place(PyObject* namespace, Frame* frame, Instruction* pc) noexcept:
    if unlikely(not is_exact_dict(namespace)):
        return NULL
    return fs_follow_hint(namespace, object_in(frame, pc.b), pc.d)


cdef inline PyObject** place_of_global(Frame* frame, Instruction* pc) noexcept:
    return hinted_place(globals_of(frame), frame, pc)


cdef inline PyObject** place_of_builtin(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject* namespace = globals_of(frame)
    if unlikely(not is_exact_dict(namespace) or not fs_dict_surely_lacks(namespace, object_in(frame, pc.b))):
        return NULL
    return hinted_place(<PyObject*>(<Function>frame.function).builtins, frame, pc)


cdef inline PyObject* globals_of(Frame* frame) noexcept:
    return <PyObject*>(<Function>frame.function).globals


cdef inline bint store_known_global(Frame* frame, Instruction* pc) noexcept:
    cdef PyObject** place = place_of_global(frame, pc)
    if place == NULL:
        return False
    frame.pc = pc
    if likely(fs_dict_takes_quiet_writes(globals_of(frame))):
        return store_word(frame, pc.c, pc.consumes & CONSUMES_C, place)
    cdef PyObject* box = take_boxed(frame, pc.c, False, NULL)
    cdef bint is_stored = box != NULL and store_in_dict(globals_of(frame), object_in(frame, pc.b), box) == 0
    xdecref(box)
    if is_stored:
        drop_pair(frame, pc)
    else:
        clear_error()
    return is_stored


def global_hint(Code code not None, int index, /) -> tuple[int, int] | None:
    """Where an instruction last found its variable among the globals, in the form of `dict_hint`."""
    prepare_code(code)
    if not 0 <= index < code.length or code.body.start[index].handler not in (DO_LOAD_GLOBAL, DO_STORE_GLOBAL):
        return None
    return describe_hint(code.body.start[index].d)
