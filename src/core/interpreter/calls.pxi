# Calls and returns. One compiled function calls another by linking a heap frame, and the same loop runs on.

cdef enum:
    MOST_ARGUMENTS_ON_STACK = 10

# Where a run of the interpreter goes when it is over.
cdef Instruction EXIT_INSTRUCTION
EXIT_INSTRUCTION.handler = DO_EXIT
# Where it goes to have the innermost frame run by machine code, from the frame's `pc`.
cdef Instruction ENTER_NATIVE
ENTER_NATIVE.handler = DO_NATIVE


cdef inline Instruction* in_best_tier(Frame* frame, Instruction* pc) noexcept:
    """For where machine code can be entered: a function's start, a loop's header, and after a suspension or a catch."""
    if likely(frame.body.native == NULL):
        return pc
    fs_keep_branch()
    frame.pc = pc
    return &ENTER_NATIVE


cdef inline Instruction* back_in_caller(Machine* machine, Instruction* following) noexcept:
    """A caller that is run by machine code takes over again."""
    if likely(machine.entry.innermost != machine.floor):
        return following
    machine.resume = following
    return &EXIT_INSTRUCTION


cdef inline bint may_enter(Machine* machine) noexcept:
    return machine.frames_left[0] > 0 and not must_pause(machine)


cdef int prepare_to_enter(Machine* machine) except -1:
    if machine.frames_left[0] <= 0:
        raise RecursionError("maximum recursion depth exceeded")
    return take_step(machine)


cdef inline void push_frame(Machine* machine, Frame* caller, Frame* callee) noexcept:
    callee.caller = caller
    machine.entry.innermost = callee
    machine.frames_left[0] -= 1


cdef inline Frame* pop_frame(Machine* machine, Frame* frame) noexcept:
    machine.entry.innermost = frame.caller
    machine.frames_left[0] += 1
    return frame.caller


cdef inline Frame* enter_plainly(
    Machine* machine, Frame* frame, Instruction* pc, Word target, bint target_is_consumed, int first
) noexcept:
    """Calls a compiled function with the listed operands from `first` on, if nothing about that is unusual.

    Numbers are passed unboxed. NULL, with no error and no effect, leaves the call to the instruction's helper.
    """
    if unlikely(not is_pointer(target) or not is_compiled(pointer_in(target))):
        return NULL
    cdef Body* body = (<Function>pointer_in(target)).body
    cdef int32_t* listed = pc.listed + first
    cdef int i = 0, count = pc.d - first
    if unlikely(body.plain_arity != count or not may_enter(machine)):
        return NULL
    if FS_FREE_THREADED and fs_load(&body.start) == NULL:
        return NULL
    cdef Frame* callee = bare_frame(body)
    if unlikely(callee == NULL):
        clear_error()
        return NULL
    callee.function = pointer_in(target)
    while i < count:
        if unlikely(not take_operand(frame, listed[i] & ~1, listed[i] & 1, object_registers(callee) + i)):
            if not take_boxed_argument(frame, listed, i, callee):
                return NULL
        i += 1
    if target_is_consumed:
        word_at(frame, pc.b)[0] = UNSET
    else:
        incref(callee.function)
    frame.pc, callee.pc = pc, body.start
    push_frame(machine, frame, callee)
    return callee


cdef bint take_boxed_argument "fs_take_boxed_argument"(
    Frame* frame, int32_t* listed, int index, Frame* callee
) noexcept:
    """Copies an unboxed variable, or else gives back the arguments so far and discards the callee."""
    cdef int i
    cdef Word* argument = word_at(frame, listed[index] & ~1)
    cdef PyObject* box = NULL if argument[0] == UNSET else object_from(argument[0])
    if box != NULL:
        argument[0] = word_of(box)
        object_registers(callee)[index] = word_of(new_ref(box))
        return True
    clear_error()
    for i in range(index):
        if listed[i] & 1:
            word_at(frame, listed[i] - 1)[0], object_registers(callee)[i] = object_registers(callee)[i], UNSET
    incref(callee.function)
    release_frame(callee)
    return False


cdef inline Frame* enter_operand(Machine* machine, Frame* frame, Instruction* pc, int first) noexcept:
    return enter_plainly(machine, frame, pc, word_at(frame, pc.b)[0], pc.consumes & CONSUMES_B, first)


cdef inline Instruction* invoke(
    Machine* machine, Frame* frame, Instruction* pc, PyObject* target, PyObject** args, Py_ssize_t count,
    PyObject* names,
) except NULL:
    """Calls anything on behalf of an instruction. `args` has room before it for one more."""
    cdef Frame* callee
    if is_bound_method(target) and is_compiled(method_function(target)):
        args, count = args - 1, count + 1
        args[0], target = method_receiver(target), method_function(target)
    if not is_compiled(target):
        if unlikely(needs_attention(machine)):
            check_before_host_call(machine)
        return finish_host_call(frame, pc, target, args, count, names)
    if not may_enter(machine):
        prepare_to_enter(machine)
    callee = bind_arguments(<Function>target, args, count, names)
    if pc.listed != NULL:
        drop_listed(frame, pc)
    drop_operands(frame, pc)
    push_frame(machine, frame, callee)
    return in_best_tier(callee, callee.pc)


cdef Instruction* call_host "fs_call_host"(Frame* frame, Instruction* pc, int first) except NULL:
    """The usual case of `invoke`, for which is_plain_host_call holds and there are no keywords."""
    cdef PyObject* vector[MOST_ARGUMENTS_ON_STACK + 1]
    cdef int i
    frame.pc = pc
    for i in range(first, pc.d):
        vector[i + 1] = object_at(frame, pc.listed[i] & ~1)
    return finish_host_call(frame, pc, pointer_in(word_at(frame, pc.b)[0]), vector + first + 1, pc.d - first, NULL)


cdef Instruction* call_host_method "fs_call_host_method"(
    Frame* frame, Instruction* pc, PyObject* method, PyObject* receiver
) except NULL:
    """The same for a `call_method` whose first two operands were never loaded."""
    cdef PyObject* vector[MOST_ARGUMENTS_ON_STACK + 1]
    cdef int i
    frame.pc, vector[1] = pc, receiver
    for i in range(1, pc.d):
        vector[i + 1] = object_at(frame, pc.listed[i] & ~1)
    incref(method)
    cdef Instruction* following = finish_host_call(frame, pc, method, vector + 1, pc.d, NULL)
    decref(method)
    return NULL if following == NULL else past_discarded_none(frame, pc)


cdef inline Instruction* past_discarded_none(Frame* frame, Instruction* pc) noexcept:
    """What follows a call, which is past the `clear` of its result if that is None."""
    if pc.follower != DO_CLEAR or word_at(frame, pc.a)[0] != word_of(NONE_OBJECT):
        return pc + 1
    put_word(word_at(frame, pc.a), UNSET)
    return pc + 2


cdef inline Instruction* finish_host_call(
    Frame* frame, Instruction* pc, PyObject* target, PyObject** args, Py_ssize_t count, PyObject* names
) noexcept:
    cdef size_t nargsf = count | PY_VECTORCALL_ARGUMENTS_OFFSET
    cdef PyObject* result
    cdef int sink
    show_frame(frame)
    if is_function(target):
        result = fs_call_function(target, args, nargsf, names)
    elif unlikely(reads_callers_variables(target)):
        result = (<VariableReader>call_with_variables)(frame, target, args, nargsf, names)
    elif names == NULL and unlikely(sink := sink_for(target, args, count)):
        result = (<Consumer>consume)(sink, target, args, count)
    else:
        result = fs_call_directly(target, args, nargsf) if names == NULL else fs_call(target, args, nargsf, names)
    if pc.listed != NULL and result != NULL:
        drop_listed(frame, pc)
    return finish(frame, pc, result)


ctypedef Instruction* (*ConstructorEnd)(Machine*, Frame*, Word) noexcept
ctypedef PyObject* (*VariableReader)(Frame*, PyObject*, Arguments, size_t, PyObject*) noexcept
ctypedef Instruction* (*HostCaller)(Frame*, Instruction*, int) noexcept
ctypedef Instruction* (*HostMethodCaller)(Frame*, Instruction*, PyObject*, PyObject*) noexcept
ctypedef PyObject* (*Consumer)(int, PyObject*, Arguments, Py_ssize_t) noexcept
ctypedef Instruction* (*Invoker)(Machine*, Frame*, Instruction*, PyObject** args, Py_ssize_t count) except NULL


cdef inline Instruction* with_listed(
    Machine* machine, Frame* frame, Instruction* pc, int first, Invoker invoker
) except NULL:
    """Gives `invoker` the listed operands from `first` on, as a vector of objects with room before it."""
    cdef int i
    cdef PyObject* few[MOST_ARGUMENTS_ON_STACK + 1]
    cdef PyObject** vector = few
    cdef int count = pc.d - first
    box_listed(frame, pc, first)
    if unlikely(count > MOST_ARGUMENTS_ON_STACK):
        vector = <PyObject**>PyMem_Malloc((count + 1) * sizeof(PyObject*))
        if vector == NULL:
            raise MemoryError
    for i in range(count):
        vector[i + 1] = pointer_in(word_at(frame, pc.listed[first + i] & ~1)[0])
    try:
        return invoker(machine, frame, pc, vector + 1, count)
    finally:
        if vector != few:
            PyMem_Free(vector)


cdef Instruction* call_operand(
    Machine* machine, Frame* frame, Instruction* pc, PyObject** args, Py_ssize_t count
) except NULL:
    cdef PyObject* names
    read_keyword_names(frame, pc.c, &names, &count)
    return invoke(machine, frame, pc, object_at(frame, pc.b), args, count, names)


cdef inline int read_keyword_names(Frame* frame, int32_t offset, PyObject** found, Py_ssize_t* count) except -1:
    """Finds the names, or NULL, as vectorcall wants them. Takes the keyword arguments off `count`."""
    cdef PyObject* names = object_at(frame, offset)
    found[0] = NULL
    if names != NONE_OBJECT:
        check_keyword_names(<object>names, count[0])
        found[0], count[0] = names, count[0] - tuple_size(names)
    return 0


cdef int check_keyword_names(object names, Py_ssize_t most) except -1:
    if type(names) is not tuple or len(<tuple>names) > most:
        raise TypeError("the names of keyword arguments must be a tuple with an argument for each")
    for name in <tuple>names:
        if not isinstance(name, str):
            raise TypeError("keywords must be strings")
    return 0


cdef Instruction* do_call(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return with_listed(machine, frame, pc, 0, call_operand)


cdef inline bint lacks_receiver(Frame* frame, Instruction* pc) noexcept:
    return word_at(frame, pc.listed[0] & ~1)[0] == UNSET


cdef Instruction* do_call_method(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return with_listed(machine, frame, pc, lacks_receiver(frame, pc), call_operand)


cdef Instruction* do_call_splat(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    keywords = dict(<object>object_at(frame, pc.d))
    cdef tuple names = tuple(keywords)
    cdef list vector = [None, *<object>object_at(frame, pc.c), *keywords.values()]
    check_keyword_names(names, len(names))
    cdef PyObject** items = sequence_items(<PyObject*>vector)
    PyObject_GC_UnTrack(<PyObject*>vector)  # the callee may put a borrowed reference in the first place
    try:
        return invoke(
            machine, frame, pc, object_at(frame, pc.b), items + 1, len(vector) - len(names) - 1,
            <PyObject*>names if names else NULL,
        )
    finally:
        items[0] = NONE_OBJECT


cdef inline Frame* give_to_caller(Frame* caller, Word result) noexcept:
    put_word(word_at(caller, caller.pc.a), result)
    return caller


cdef inline Instruction* return_to_caller(Machine* machine, Frame** frame, Word result, Frame* guess) noexcept:
    """Steals `result`, and moves `frame` to the caller, which may be `guess`."""
    cdef Instruction* pc
    if unlikely(frame[0].instance != NULL):
        pc = (<ConstructorEnd>finish_constructor)(machine, frame[0], result)
        frame[0] = machine.entry.innermost
        return or_unwind(machine, frame, back_in_caller(machine, pc))
    cdef Frame* caller = <Frame*>fs_as_guessed(pop_frame(machine, frame[0]), guess)
    release_frame(frame[0])
    frame[0] = caller
    pc = caller.pc
    if unlikely(caller == machine.floor):
        return back_in_caller(machine, give_to_caller(caller, result).pc + 1)
    if pc.follower == DO_UNBOX_INT64 and likely(result & TAG_BITS == TAG_INT):
        scalar_at(caller, pc[1].a).i = <int64_t>result >> 2
        return pc + 2
    if pc.follower == DO_CLEAR:
        drop_word(&result)
        put_word(word_at(caller, pc.a), UNSET)
        return pc + 2
    return give_to_caller(caller, result).pc + 1


cdef inline Instruction* first_instruction(Frame* frame) noexcept:
    """Where a new frame starts, after the usual case of taking int64 arguments."""
    cdef Instruction* pc = in_best_tier(frame, frame.pc)
    while pc.handler == DO_UNBOX_INT64 and likely(word_at(frame, pc.b)[0] & TAG_BITS == TAG_INT):
        scalar_at(frame, pc.a).i = scalar_at(frame, pc.b).i >> 2
        pc += 1
    return pc


cdef Instruction* do_return(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    """The loop does all that a `return` should; what is left is the error of returning a variable that is not set."""
    raise_unset(frame, register_at(pc.b), False)


cdef inline void begin_run(Machine* machine, Machine* outer) noexcept:
    """`outer` is a run in this thread, from which its state is had sooner; or NULL."""
    if outer != NULL:
        machine.thread, machine.state = outer.thread, outer.state
    else:
        machine.thread, machine.state = &fs_guest_thread, fs_thread_state()
    machine.breaker, machine.frames_left = fs_eval_breaker(machine.state), fs_frames_left(machine.state)
    machine.in_generator = machine.suspended = False
    machine.sent = machine.thrown = NULL
    machine.floor = machine.sender = NULL
    machine.sink = NULL


cdef inline void push_entry(GuestThread* thread, Frame* entry, Frame* sender) noexcept:
    entry.caller, entry.innermost, entry.sender = NULL, entry, sender
    entry.outer_entry, thread.entry = <Frame*>thread.entry, entry


cdef inline void pop_entry(GuestThread* thread, Frame* entry) noexcept:
    cdef Frame** link = <Frame**>&thread.entry
    while unlikely(link[0] != entry):  # greenlets end their runs in any order
        link = &link[0].outer_entry
    link[0] = entry.outer_entry


cdef inline PyObject* run_entry(Machine* machine, Frame* entry, Instruction* pc) except NULL:
    """Runs a frame from `pc`, or raises the pending error in it if that is NULL. Releases it unless it suspends."""
    cdef GuestThread* thread = machine.thread
    machine.entry = entry
    push_entry(thread, entry, machine.sender)
    machine.frames_left[0] -= 1
    if machine.sent != NULL:
        pc = (<FrameHelper>do_delegate)(machine, entry, pc)
    if entry.body.native != NULL and pc != NULL and pc != &EXIT_INSTRUCTION:
        entry.pc = pc
        pc = run_native(machine)
    if pc != &EXIT_INSTRUCTION:
        interpret(machine, pc)
    machine.frames_left[0] += 1
    if unlikely(thread.entry != entry or machine.result == NULL or thread.limited):
        return end_unusual_run(machine)
    thread.entry = entry.outer_entry
    if not machine.suspended:
        release_frame(entry)
    return machine.result


cdef PyObject* end_unusual_run "fs_end_unusual_run"(Machine* machine) except NULL:
    pop_entry(machine.thread, machine.entry)
    if not machine.suspended:
        release_failed_frame(machine.entry)
    return machine.result if machine.thread.exceeded == NULL else enforce_limit(machine)


cdef PyObject* call_compiled "fs_call_compiled"(
    PyObject* function, Arguments args, size_t nargsf, PyObject* names
) except NULL:
    """The way in from Python."""
    cdef PyObject* result
    if names == NULL and run_frameless(function, args, PyVectorcall_NARGS(nargsf), &result):
        return result
    return call_in_frame(function, args, nargsf, names)


cdef PyObject* call_in_frame "fs_call_in_frame"(
    PyObject* function, Arguments args, size_t nargsf, PyObject* names
) except NULL:
    cdef int i
    cdef Machine machine
    cdef Body* body = (<Function>function).body
    cdef Py_ssize_t count = PyVectorcall_NARGS(nargsf)
    cdef Frame* frame
    check_stack()
    begin_run(&machine, NULL)
    if likely(body.plain_arity == count and names == NULL and may_enter(&machine)
              and (not FS_FREE_THREADED or fs_load(&body.start) != NULL)):
        allow_frameless_runs(body)
        frame = new_frame(body, function)
        if frame != NULL:
            for i in range(count):
                object_registers(frame)[i] = word_of(new_ref(args[i]))
    else:
        frame = enter_carefully(&machine, function, args, count, names)
    return NULL if frame == NULL else run_entry(&machine, frame, body.start)


cdef Frame* enter_carefully "fs_enter_carefully"(
    Machine* machine, PyObject* function, Arguments args, Py_ssize_t count, PyObject* names
) except NULL:
    prepare_to_enter(machine)
    return bind_arguments(<Function>function, args, count, names)
