# Resuming a suspended frame. These take raw pointers, since each item of a generator comes this way.

cdef extern from *:
    """
    static void fs_set_send_slot(PyObject *cls, void *send) {
        static PyAsyncMethods slots;
        PyTypeObject *type = (PyTypeObject *)cls;
        if (type->tp_as_async == NULL) type->tp_as_async = &slots;
        type->tp_as_async->am_send = (sendfunc)send;
    }
    """
    void fs_set_send_slot(object cls, void* send)

# How compiled code resumes a frame. Python code has none of this.
cdef struct Occasion "Occasion":
    Machine* outer  # the run that does it, or NULL
    Frame* sender
    Sink* sink
    bint ends_delegate  # whether `sent` is what the frame's delegate has returned, or NULL for the error that it raised

# The cast to this leaves an error pending, for the caller to take.
ctypedef PyObject* (*EntryRunner)(Machine*, Frame*, Instruction*) noexcept
ctypedef PyObject* (*Resumer)(PyObject*, PyObject*, PyObject*, Occasion*, bint*) noexcept


cdef inline int claim_frame(PyObject* resumable) except -1:
    """Keeps every other user of the frame out, until it is unclaimed."""
    if not FS_FREE_THREADED and likely(not (<Resumable>resumable).running):
        (<Resumable>resumable).running = True
        return 0
    return claim_under_lock(<Resumable>resumable)


@cython.callspec("Py_NO_INLINE")
cdef int claim_under_lock(Resumable resumable) except -1:
    with cython.critical_section(resumable):
        if resumable.running:
            raise ValueError(f"{resumable.noun()} already executing")
        resumable.running = True
    return 0


cdef inline void unclaim_frame(PyObject* resumable) noexcept:
    if not FS_FREE_THREADED:
        (<Resumable>resumable).running = False
        return
    with cython.critical_section(<Resumable>resumable):
        (<Resumable>resumable).running = False


cdef PyObject* resume_frame "fs_resume_frame"(
    PyObject* resumable, PyObject* sent, PyObject* thrown, Occasion* occasion, bint* finished
) except NULL:
    """A new reference to what is yielded or returned. `thrown` may be NULL, and so may `occasion`."""
    check_stack()
    claim_frame(resumable)
    cdef PyObject* result = (<Resumer>run_claimed)(resumable, sent, thrown, occasion, finished)
    unclaim_frame(resumable)
    return result


cdef inline PyObject* run_claimed(
    PyObject* resumable, PyObject* sent, PyObject* thrown, Occasion* occasion, bint* finished
) except NULL:
    cdef Machine machine
    cdef Frame* frame = (<Resumable>resumable).frame
    cdef ExceptionState* handling = &(<Resumable>resumable).handling
    finished[0] = True
    if unlikely(frame == NULL):
        if thrown != NULL:
            reraise_exception(<object>thrown)
        return new_ref(NONE_OBJECT)
    cdef Instruction* pc = frame.pc
    cdef void* helper = OPERATION_ROWS[pc.row].helper
    if unlikely(helper == <void*>do_start and sent != NONE_OBJECT):
        raise TypeError(f"can't send non-None value to a just-started {(<Resumable>resumable).noun()}")
    begin_run(&machine, NULL if occasion == NULL else occasion.outer)
    if occasion != NULL:
        machine.sender, machine.sink = occasion.sender, occasion.sink
    cdef bint is_relay, ends_delegate = occasion != NULL and occasion.ends_delegate
    if not (ends_delegate or may_enter(&machine)) and (thrown == NULL or machine.frames_left[0] <= 0):
        if machine.sender != NULL and fs_is_interrupted(machine.breaker):
            show_frame(machine.sender)
        prepare_to_enter(&machine)
    machine.in_generator = True
    # The collector must not look at a frame that runs, nor at one that is being released.
    (<Resumable>resumable).frame = NULL
    note_suspension(frame, False)
    handling.previous_item, machine.state.exc_info = machine.state.exc_info, handling
    if ends_delegate:
        pc = finish(frame, pc, sent)
    elif helper == <void*>do_delegate:
        machine.sent, machine.thrown = sent, thrown
    elif unlikely(thrown != NULL):
        pc = throw_in(&machine, <object>thrown)
    elif helper == <void*>do_yield:
        pc = finish(frame, pc, new_ref(sent))
    else:
        pc += 1
    cdef PyObject* result = (<EntryRunner>run_entry)(&machine, frame, pc)
    machine.state.exc_info = handling.previous_item
    if machine.suspended:
        hide_frame(frame)
        (<Resumable>resumable).frame, finished[0] = frame, False
        is_relay = frame.pc.handler == DO_DELEGATE and takes_sends_directly(object_in(frame, frame.pc.b))
        (<Resumable>resumable).inner = object_in(frame, frame.pc.b) if is_relay else NULL
    if unlikely(result == NULL):
        (<Resumable>resumable).raise_escaped(take_error())
    return result


cdef Instruction* throw_in(Machine* machine, object error) noexcept:
    cdef PyObject* handled = machine.state.exc_info.exc_value
    if handled != NULL and handled != NONE_OBJECT:
        set_error(type(error), error)  # which chains it to the exception that the generator is handling
    else:
        fs_restore_error(new_ref(<PyObject*>error))
    return NULL


cdef PyObject* next_of_generator(PyObject* generator) except? NULL:
    """As the slot allows, the end raises nothing unless there is a value to carry."""
    cdef bint finished
    cdef PyObject* value = resume_frame(generator, NONE_OBJECT, NULL, NULL, &finished)
    if likely(not finished):
        return value
    if value != NONE_OBJECT:
        raise StopIteration(take_over(value))
    decref(value)
    return NULL


cdef inline PyObject* send_to_resumable(
    PyObject* resumable, PyObject* sent, Occasion* occasion, bint* finished
) except NULL:
    if type_of(resumable) == <PyTypeObject*>CompiledCoroutine and unlikely((<Resumable>resumable).frame == NULL):
        (<CompiledCoroutine>resumable).check_unfinished()
    return resume_frame(resumable, sent, NULL, occasion, finished)


cdef int send_slot(PyObject* resumable, PyObject* sent, PyObject** result) except -1:
    cdef bint finished
    result[0] = NULL
    result[0] = send_to_resumable(resumable, sent, NULL, &finished)
    return not finished


cdef inline bint takes_sends_directly(PyObject* iterator) noexcept:
    cdef PyTypeObject* cls = type_of(iterator)
    return cls == <PyTypeObject*>CompiledGenerator or cls == <PyTypeObject*>CompiledCoroutine


slots_of(CompiledGenerator).tp_iternext = <UnaryHelper>next_of_generator
fs_set_send_slot(CompiledGenerator, <void*>send_slot)
fs_set_send_slot(CompiledCoroutine, <void*>send_slot)
