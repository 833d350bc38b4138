# Making and freeing the functions that compiled code makes, which may be one for each pass of a loop.
#
# Cython's own ways give each a dict and check what is already known. These rely on the order of Function's fields.

cdef SpareBlocks spare_functions


cdef inline PyObject** owned_fields(PyObject* function) noexcept:
    """Those from `code` to `attributes`. Then come `__dict__` and the weak references, which may each be NULL."""
    return &(<Function>function).hinted_builtins + 1


cdef inline PyObject** end_of_owned_fields(PyObject* function) noexcept:
    return <PyObject**>(<char*>function + sizeof(Function)) - 2


cdef inline void forget_empty_dict(PyObject* function) noexcept:
    """Of a new function. CPython makes another if one is wanted."""
    cdef PyObject* attributes = end_of_owned_fields(function)[0]
    end_of_owned_fields(function)[0] = NULL
    xdecref(attributes)


cdef PyObject* new_closure(PyObject* parent, PyObject* code, PyObject* closure) except NULL:
    """The tuple has room for the cells that the code needs."""
    cdef Function maker = <Function>parent
    module = None
    if not (layouts_are_known and fs_dict_surely_lacks(<PyObject*>maker.globals, <PyObject*>"__name__")):
        module = (<dict>maker.globals).get("__name__")
    cdef PyObject* block = new_block(&spare_functions, <PyTypeObject*>Function)
    if unlikely(block == NULL):
        return NULL
    cdef PyObject** field = owned_fields(block)
    field[0], field[1] = new_ref(code), new_ref(closure)
    field[2], field[3] = new_ref(<PyObject*>maker.globals), new_ref(<PyObject*>maker.builtins)
    field[4] = new_ref(<PyObject*>module)
    field[5] = new_ref(<PyObject*>maker.stand_in if module is maker.module else NONE_OBJECT)
    field += 6
    while field != end_of_owned_fields(block):
        field[0] = new_ref(NONE_OBJECT)
        field += 1
    field[0] = field[1] = NULL
    (<Function>block).vectorcall, (<Function>block).body = <vectorcallfunc>call_compiled, &(<Code>code).body
    (<Function>block).hinted_globals, (<Function>block).hinted_builtins = maker.hinted_globals, maker.hinted_builtins
    start_tracking(block)
    return block


cdef inline void free_unshared_cells(PyObject* closure) noexcept:
    """Keeps their memory for the next closure. The tuple is about to die."""
    cdef Py_ssize_t i
    cdef PyObject* cell
    cdef PyObject* content
    for i in range(tuple_size(closure)):
        cell = tuple_item(closure, i)
        if cell != NULL and is_unshared(cell):
            content, sequence_items(closure)[i] = cell_content(cell), new_ref(NONE_OBJECT)
            PyObject_GC_UnTrack(cell)
            keep_block(&spare_cells, cell)
            if content != NULL:
                release_nested(content)


cdef void free_function(PyObject* function) noexcept:
    cdef PyObject** field = owned_fields(function)
    cdef PyObject** end = end_of_owned_fields(function)
    PyObject_GC_UnTrack(function)
    if unlikely(end[1] != NULL):
        PyObject_ClearWeakRefs(function)
    if FS_MANAGES_OBJECTS and is_unshared(field[1]):
        free_unshared_cells(field[1])
    # Any of these may hold another compiled function.
    while field <= end:
        if field[0] != NULL:
            release_nested(field[0])
        field += 1
    keep_block(&spare_functions, function)
    if slots_of(Function).tp_flags & Py_TPFLAGS_HEAPTYPE:
        decref(<PyObject*>Function)


cdef int clear_function(PyObject* function) noexcept:
    """The other fields are needed by frames, or can be cleared themselves."""
    (<Function>function).defaults = (<Function>function).module = None
    return 0


slots_of(Function).tp_dealloc, slots_of(Function).tp_clear = free_function, clear_function


cdef Instruction* do_make_function(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef int i
    box_listed(frame, pc, 0)
    closure = PyTuple_New(pc.d)
    for i in range(pc.d):
        sequence_items(<PyObject*>closure)[i] = new_ref(object_in(frame, pc.listed[i] & ~1))
    code = <object>object_at(frame, pc.b)
    check_closure(<Code?>code, <tuple>closure)
    if unlikely((<Function>frame.function).stand_in is None):
        stand_in_of(<Function>frame.function)  # for its closures to share
    cdef PyObject* function = new_closure(frame.function, <PyObject*>code, <PyObject*>closure)
    drop_listed(frame, pc)
    return finish(frame, pc, function)
