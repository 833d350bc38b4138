# The ways into machine code and out of it.
#
# A function's machine code takes a frame and the index of an instruction. It gives the result, having emptied the
# frame; or else UNSET, and then the interpreter goes on in the innermost frame at `machine.resume`.

cdef enum:
    # A version is given up when it has failed so many times in a row, each soon after the last.
    MOST_FAILURES_IN_A_ROW = 128
    MOST_INLINED_DEPTH = 15
    MOST_BLIND_CALLS = 200_000

cdef double SECONDS_BETWEEN_FAILURES = 25e-6

cdef inline bint native_stack_is_low(GuestThread* thread) noexcept:
    return fs_stack_address() - thread.stack_bottom < thread.stack_reserve


cdef Instruction* run_native "fs_run_native"(Machine* machine) noexcept:
    """Runs the innermost frame from its `pc`, and gives where the interpreter goes on, or NULL after an error."""
    cdef Frame* frame = machine.entry.innermost
    cdef NativeCode native = <NativeCode>fs_load(&frame.body.native)
    if unlikely(machine.thread.stack_reserve == 0):
        # Calls in machine code use the C stack. Half is left for the host, and the interpreter needs none.
        machine.thread.stack_reserve = fs_stack_room() // 2 + 1
        machine.thread.stack_bottom = fs_stack_address() - fs_stack_room()
    if unlikely(native == NULL or native_stack_is_low(machine.thread) or not has_ballast()):
        return frame.pc
    cdef Word result = native(machine, frame, frame.pc - frame.body.start)
    if result == UNSET:
        return machine.resume
    if frame.caller != NULL:
        return return_to_caller(machine, &frame, result, NULL)
    machine.result = object_from(result)
    return &EXIT_INSTRUCTION


cdef Instruction* finish_callee(Machine* machine, Frame* caller, Instruction* pc) noexcept:
    """Runs the frames above a native one from `pc`, or unwinds them. Gives its next instruction, or NULL."""
    cdef Frame* floor = machine.floor
    machine.floor = caller
    if pc == &ENTER_NATIVE:
        pc = run_native(machine)
    if machine.entry.innermost != caller:
        interpret(machine, pc)
    machine.floor = floor
    return machine.resume


cdef Instruction* finish_call(Machine* machine, Frame* caller, Word result) noexcept:
    """After a direct call whose callee has left for the interpreter, or is an `__init__` that has given a result."""
    if result != UNSET:
        return (<ConstructorEnd>finish_constructor)(machine, machine.entry.innermost, result)
    return finish_callee(machine, caller, machine.resume)


cdef Word begin_interpreted(Machine* machine, Frame* frame, int index) noexcept:
    """Stands in for the machine code of a callee that has none, or no C stack to run it on."""
    machine.resume = frame.pc
    machine.thread.countdown -= 1
    if (<StepNoter>note_step)(<Code>frame.body.code, True) < 0:
        machine.resume = NULL
    return UNSET


ctypedef int (*StepNoter)(Code, bint) noexcept


cdef Instruction* call_out(Machine* machine, Frame* frame, Instruction* pc) noexcept:
    """Runs an instruction to its end for machine code, whose frame is in step."""
    if unlikely(pc.handler == DO_FIRST_VISIT):
        visit_first(frame, pc)
    frame.pc = pc
    if unlikely(frame.body.blind_calls) and has_been_blind_enough(frame.body):
        return (<Abandoner>abandon)(<Code>frame.body.code, pc, "it was compiled with no profile")
    cdef Instruction* following = run_one(machine, frame, pc)
    return following if machine.entry.innermost == frame else finish_callee(machine, frame, following)


cdef inline bint has_been_blind_enough(Body* body) noexcept:
    body.blind_calls = max(body.blind_calls - 1, fs_stack_is_low())
    return body.blind_calls == 0 and body.native != NULL


cdef inline Instruction* run_one(Machine* machine, Frame* frame, Instruction* pc) noexcept:
    """Has those of the loop's short ways that machine code may lack."""
    cdef int handler = pc.handler
    cdef Frame* callee = NULL
    cdef PyObject* member
    cdef Memo* memo
    cdef Instruction* following
    cdef Row* row = &OPERATION_ROWS[pc.row]
    if handler == DO_CALL or handler == DO_CALL_METHOD:
        callee = enter_operand(machine, frame, pc, first_argument(frame, pc))
    elif DO_CALL_ANY <= handler <= DO_CALL_SUPER:
        if is_plain_host_call(machine, frame, pc):
            return (<HostCaller>call_host)(frame, pc, first_argument(frame, pc))
        callee = enter_any(machine, frame, pc, first_argument(frame, pc))
    elif DO_SITE_MEMO <= handler <= DO_SITE_CALL:
        memo = find_site_memo(frame, pc)
        if is_call(memo):
            callee = enter_site_memo(machine, frame, pc, memo)
        elif not pc.follower and (following := run_site_memo(frame, pc, memo)) != NULL:
            return following
    elif handler == DO_SITE:
        callee = enter_site_target(machine, frame, pc)
    elif handler == DO_GET_MEMBER:
        member = find_value(frame, pc, memo_for(pc, word_at(frame, pc.b)[0]))
        if member != NULL:
            return finish(frame, pc, new_ref(member))
        callee = enter_getter(machine, frame, pc, memo_for(pc, word_at(frame, pc.b)[0]))
    elif handler == DO_LOAD_MEMBER and load_known_member(frame, pc):
        return pc + 1
    elif handler == DO_SET_MEMBER and store_member(frame, pc):
        return pc + 1
    elif handler == DO_ADVANCE and next_slot(word_at(frame, pc.c)[0]) != NULL:
        return advance_iterator(frame, pc)
    elif handler == DO_LOAD_GLOBAL and place_of_global(frame, pc) != NULL:
        return finish(frame, pc, new_ref(place_of_global(frame, pc)[0]))
    elif handler == DO_LOAD_BUILTIN and place_of_builtin(frame, pc) != NULL:
        return finish(frame, pc, new_ref(place_of_builtin(frame, pc)[0]))
    elif handler == DO_STORE_GLOBAL and store_known_global(frame, pc):
        return pc + 1
    elif handler == DO_QUIET_HELPER:
        return (<FrameHelper>row.helper)(machine, frame, pc)
    elif handler == DO_OPERATE and may_operate_directly(frame, pc):
        return (<Performer>operate_directly)(machine, frame, pc)
    elif DO_APPEND_STR in (handler, row.primitives[<int>PAIR_STR_STR]) and are_strs(frame, pc):
        return add_strs(frame, pc)
    if callee != NULL:
        return first_instruction(callee)
    if row.is_operator or handler != DO_HELPER and row.handler != DO_HELPER:
        return (<Performer>perform_fully)(machine, frame, pc)
    return (<Performer>perform)(machine, frame, pc)


cdef bint may_call_quietly(Machine* machine) noexcept:
    """Whether there is no signal or other thread to serve, and no limit has been reached."""
    cdef GuestThread* thread = machine.thread
    if fs_is_interrupted(machine.breaker) or thread.exceeded != NULL or thread.steps >= thread.last_step:
        return False
    return thread.deadline == INFINITY or fs_seconds(True) < thread.deadline


cdef bint take_quiet_step(Machine* machine) noexcept:
    """Takes a step under a limit, unless there is more to it than counting."""
    if not may_call_quietly(machine):
        return False
    machine.thread.steps += machine.thread.limited != 0
    return True


cdef Word refuse_entry(Machine* machine, Frame* frame) noexcept:
    machine.resume = frame.pc
    if machine.frames_left[0] > MOST_INLINED_DEPTH:
        note_failure(machine, frame.body)
    return UNSET


cdef void note_failure(Machine* machine, Body* body) noexcept:
    cdef Code code = <Code>body.code
    code.failures += 1
    if code.failures < MOST_FAILURES_IN_A_ROW or body.native == NULL:
        return
    cdef double since = code.failing_since
    code.failures, code.failing_since = 0, fs_seconds(False)
    if code.failing_since - since < MOST_FAILURES_IN_A_ROW * SECONDS_BETWEEN_FAILURES and not fs_stack_is_low():
        machine.resume = (<Abandoner>abandon)(code, machine.resume, "what it was compiled for has changed")


ctypedef Instruction* (*Abandoner)(Code, Instruction*, str) noexcept


cdef Instruction* abandon(Code code, Instruction* resume, str reason) except NULL:
    cdef int* frames_left = lend_frames()
    try:
        set_native(code, NULL)
        code.left_native(reason)
    finally:
        frames_left[0] -= LENT_FRAMES
    return resume


cdef void set_native(Code code, void* native) noexcept:
    """While there is machine code, every loop edge goes by way of its helper, which enters it."""
    cdef int index, first
    cdef Instruction* pc
    fs_store(&code.body.native, native)
    code.failures, code.body.frameless_runs = 0, 0
    code.body.frameless_misses = 0 if native == NULL or is_best_frameless(code) else MOST_FRAMELESS_MISSES
    for index in range(code.length):
        pc, first = code.body.start + index, code.body.places[index].first_handler
        if first == DO_ADD_AND_LOOP:
            pc.handler = first if native == NULL else DO_ADD_INT
        elif OPERATION_ROWS[pc.row].helper == <void*>do_loop and pc.handler != DO_FIRST_VISIT:
            pc.handler = first if native == NULL else DO_HELPER


def install_native(Code code not None, version: object, address: int, bint is_blind=False, /) -> None:
    """Have a function run the machine code at an address, which `version` keeps loaded.

    Code that `is_blind` was made with no profile, and is given up if it turns out to need its helpers all the time.
    """
    prepare_code(code)
    code.body.blind_calls = MOST_BLIND_CALLS if is_blind and layouts_are_known else 0
    code.native_versions = [*(code.native_versions or ()), version]
    set_native(code, <void*><uintptr_t>address)


def native_addresses(Code code not None, /) -> tuple[int, int, int]:
    """Of the code's Body and of its first instruction; and how often its sites have forgotten their rules."""
    prepare_code(code)
    return <uintptr_t>&code.body, <uintptr_t>code.body.start, code.body.rules_epoch


def plain_arity(Code code not None, /) -> int:
    """The number of a prepared code's parameters if all are positional, and otherwise -1."""
    return -1 if code.keyword_only or code.has_star or code.has_double_star else code.positional


def keyword_position(Code code not None, str name not None, /) -> int:
    """Which of a prepared code's named parameters takes a keyword; their number if none does."""
    return find_parameter(code, name)
