# Tells the code generator how things are laid out.

cdef extern from "interpreter/native_layout.h":
    ctypedef struct LayoutFact "fs_layout_fact":
        const char* name
        Py_ssize_t value

    const LayoutFact* fs_layout_facts
    bint fs_is_immortal(PyObject*)

    ctypedef struct BuiltinFunction "PyCFunctionObject":
        void* m_ml
        PyObject* m_self

    ctypedef struct Search "fs_search":
        size_t slot, perturb

    ctypedef struct Enumeration "fs_enumerate":
        Py_ssize_t index
        PyObject* iterator

    Py_ssize_t fs_search_on(PyObject* table, Search*, Py_ssize_t* place, int* bits, Py_ssize_t* key)
    char* fs_keys_in(PyObject* table)
    uint16_t layout_of_keys "fs_layout_in"(PyObject* table)

cdef enum:
    LONGEST_SEARCH = 12


cdef inline Py_ssize_t between(void* start, void* field) noexcept:
    return <char*>field - <char*>start


cdef Py_ssize_t field_of(object owner, object content) noexcept:
    """Cython gives no address of a field that holds an object."""
    cdef PyObject** field = <PyObject**><PyObject*>owner
    while field[0] != <PyObject*>content:
        field += 1
    return offset_in(owner, field)


cdef bint knows_enumerations() except -1:
    iterator = iter([])
    sample = enumerate(iterator, 5)
    cdef Enumeration* fields = <Enumeration*><PyObject*>sample
    return sizeof(long) == 8 and fields.index == 5 and fields.iterator == <PyObject*>iterator


def native_layout() -> dict:
    """Offsets in bytes, sizes, tags and the numbers of enumerations."""
    cdef Frame frame
    cdef Body body
    cdef Machine machine
    cdef GuestThread thread
    cdef Function function = Function(Code(None, 0, None))
    cdef TypedSequence array = Array[object]()
    cdef SequenceClass array_class = type(array)
    cdef Shaped shaped = Shaped()
    cdef fs_breaker all_requests = -1
    cdef const LayoutFact* fact = fs_layout_facts
    function.defaults = (function.code,)
    layout = dict(
        unset=UNSET, tag_bits=TAG_BITS, tag_int=TAG_INT, tag_float=TAG_FLOAT, float_bias=FLOAT_BIAS,
        breaker_mask=fs_is_interrupted(&all_requests),
        instruction_size=sizeof(Instruction),
        frame_size=sizeof(Frame),
        frame_function=between(&frame, &frame.function),
        frame_pc=between(&frame, &frame.pc),
        frame_caller=between(&frame, &frame.caller),
        frame_innermost=between(&frame, &frame.innermost),
        frame_is_kept=between(&frame, &frame.is_kept),
        frame_shown=between(&frame, &frame.shown),
        body_native=between(&body, &body.native),
        body_start=between(&body, &body.start),
        body_arity=between(&body, &body.plain_arity),
        body_rules_epoch=between(&body, &body.rules_epoch),
        shaped_id=offset_in(shaped, &shaped.shape_id),
        shaped_capacity=offset_in(shaped, &shaped.capacity),
        shaped_values=offset_in(shaped, &shaped.values),
        shaped_shape=field_of(shaped, shaped.shape),
        binder_is_trusting=binder_trust_offset(),
        least_fields=INLINE_FIELDS,
        tags={
            cls: fs_assign_tag(<PyTypeObject*>cls, META_OBJECT_NAME)
            for cls in (int, float, str, bool, type(None), Function)
        },
        body_spare=between(&body, &body.spare),
        machine_entry=between(&machine, &machine.entry),
        machine_thread=between(&machine, &machine.thread),
        machine_breaker=between(&machine, &machine.breaker),
        machine_frames_left=between(&machine, &machine.frames_left),
        machine_result=between(&machine, &machine.result),
        machine_in_generator=between(&machine, &machine.in_generator),
        machine_sink=between(&machine, &machine.sink),
        machine_suspended=between(&machine, &machine.suspended),
        exit_instruction=<uintptr_t>&EXIT_INSTRUCTION,
        machine_resume=between(&machine, &machine.resume),
        thread_limited=between(&thread, <void*>&thread.limited),
        thread_stack_bottom=between(&thread, &thread.stack_bottom),
        thread_stack_reserve=between(&thread, &thread.stack_reserve),
        function_body=offset_in(function, &function.body),
        function_closure=field_of(function, function.closure),
        function_defaults=field_of(function, function.defaults),
        function_globals=offset_in(function, &function.hinted_globals),
        function_builtins=offset_in(function, &function.hinted_builtins),
        frame_instance=between(&frame, &frame.instance),
        reads_layouts=layouts_are_known and knows_enumerations(),
        sequence_class=<uintptr_t><PyObject*>SequenceClass,
        class_is_instantiation=offset_in(array_class, &array_class.is_instantiation),
        struct_bytes=sizeof(PyObject),
        array_is_growable=offset_in(array, &array.growable),
        array_is_readonly=offset_in(array, &array.is_readonly),
        array_items=offset_in(array, &array.items),
        array_data=offset_in(array, &array.items.data),
        array_length=offset_in(array, &array.items.length),
        array_kind=offset_in(array, &array.items.kind),
        step_enter=STEP_ENTER, step_at=STEP_AT, step_take=STEP_TAKE, step_share=STEP_SHARE, step_copy=STEP_COPY,
        step_int=STEP_INT, step_float=STEP_FLOAT, step_put=STEP_PUT, step_put_copy=STEP_PUT_COPY,
        step_raise=STEP_RAISE, step_spilled=STEP_SPILLED,
        check_stale=WANT_NOTHING, check_empty=WANT_EMPTY, check_word=WANT_WORD, check_object=WANT_OBJECT,
        check_number=WANT_NUMBER, check_optional=WANT_IF_SET,
    )
    while fact.name != NULL:
        layout[fact.name.decode()] = fact.value
        fact += 1
    return layout


def is_immortal(obj: object, /) -> bool:
    return fs_is_immortal(<PyObject*>obj)


def scalar_traits(cls: type, /) -> tuple[int, int, int, int]:
    """Of a scalar type: its kind, its size in bytes, and an integer type's least and greatest values."""
    cdef int kind = kind_of(cls)
    if not is_scalar_kind(<ValueKind>kind):
        raise TypeError(f"{cls!r} is not a scalar type")
    return kind, SCALAR_TRAITS[kind].size, SCALAR_TRAITS[kind].least, SCALAR_TRAITS[kind].most


def absence_checks(dict table not None, str name not None, /) -> tuple[int, list[tuple]] | None:
    """What shows that a dict lacks a name: the layout of its keys, and what a search meets among them.

    Each step is the offset, width in bits and content of a slot of the index, and the offset and key of its entry.
    """
    cdef Search search = Search(hash(name), hash(name))
    cdef Py_ssize_t[LONGEST_SEARCH] places, indexes, offsets
    cdef int bits, count = 0
    keys = [None] * LONGEST_SEARCH
    if not layouts_are_known or not fs_dict_surely_lacks(<PyObject*>table, <PyObject*>name):
        return None
    cdef int layout = layout_of_keys(<PyObject*>table)
    # No other code runs in this loop, so the dict stays as it is.
    while count == 0 or indexes[count - 1] != -1:
        if count == LONGEST_SEARCH:
            return None
        indexes[count] = fs_search_on(<PyObject*>table, &search, &places[count], &bits, &offsets[count])
        if indexes[count] >= 0:
            keys[count] = <object>(<PyObject**>(<char*>fs_keys_in(<PyObject*>table) + offsets[count]))[0]
        count += 1
    return layout, [(places[i], bits, indexes[i], offsets[i], keys[i]) for i in range(count)]


def definition_of(function: object, /) -> int:
    """The address of a built-in function's PyMethodDef."""
    if type_of(<PyObject*>function) != &PyCFunction_Type:
        raise TypeError(f"{function!r} is not a built-in function")
    return <uintptr_t>(<BuiltinFunction*><PyObject*>function).m_ml


cdef Py_ssize_t binder_trust_offset() except -1:
    cdef Binder model = Binder()
    return offset_in(model, &model.is_trusting)
