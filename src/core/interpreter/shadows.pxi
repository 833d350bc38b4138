# Shadows: the Python frames of compiled functions, for code that looks at its caller.
#
# A frame is *shown* just before it first runs host code: its shadow, and those of its callers, are linked into the
# thread's chain of Python frames. It stays so until it ends or is suspended, and from then on a call of the host only
# updates its position. CPython makes a frame object from a shadow if anyone asks for one.
#
# A shadow belongs to its frame's block, so a spare frame keeps it. It is *open* while it describes one call.

cdef extern from "interpreter/host_frames.h":
    ctypedef struct HostFrame:
        HostFrame* previous
        PyObject* f_locals
        void* frame_obj

    int fs_knows_host_frames(object function, object locals) except -1
    HostFrame** fs_top_host_frame(ThreadState*)
    uintptr_t fs_first_code_unit(object code)
    size_t fs_host_frame_extra(object code)
    void fs_init_host_frame(HostFrame*, object code)
    void fs_set_host_function(HostFrame*, PyObject* function)
    void fs_set_host_position(HostFrame*, uintptr_t address)
    object fs_host_frame_object(HostFrame*)
    void fs_release_frame_object(HostFrame*)

cdef extern from "Python.h":
    object new_python_function "PyFunction_New"(object code, object globals)

cdef enum:
    # Code.namespace, if it is not the number of a register.
    NO_NAMESPACE = -1
    GLOBAL_NAMESPACE = -2

cdef struct Shadow:
    HostFrame** top      # where the thread keeps its innermost Python frame
    uintptr_t origin     # added to the scaled address of an instruction, this gives that of its code unit
    PyObject* locals     # owned: a FrameView, which serves call after call until someone keeps it; or a namespace
    bint is_open
    bint was_kept        # the frame's `is_kept`, which is false meanwhile so that its release comes here
    HostFrame host       # which goes on past the end

# Set with the operation table, if CPython's frames are laid out as host_frames.h expects.
cdef bint host_frames_are_known = False


cdef inline uintptr_t scaled(Instruction* pc) noexcept:
    return <uintptr_t>pc // (sizeof(Instruction) // CODE_UNIT)


cdef inline void show_position(Frame* frame, Shadow* shadow) noexcept:
    fs_set_host_position(&shadow.host, shadow.origin + scaled(frame.pc))


cdef inline void show_frame(Frame* frame) noexcept:
    """Lets host code see the innermost frame, at `frame.pc`. No error may be pending."""
    if likely(frame.shown != NULL):
        show_position(frame, frame.shown)
    else:
        link_shadows(frame)


cdef inline void hide_frame(Frame* frame) noexcept:
    """Takes the innermost frame off the thread's chain, as it is suspended."""
    cdef Shadow* shadow = frame.shadow
    if shadow != NULL:
        show_position(frame, shadow)
        if frame.shown != NULL:
            shadow.top[0], shadow.host.previous, frame.shown = shadow.host.previous, NULL, NULL
        note_suspension(frame, True)


cdef inline Frame* frame_below(Frame* frame) noexcept:
    return frame.sender if frame.caller == NULL else frame.caller


cdef void link_shadows "fs_link_shadows"(Frame* innermost) noexcept:
    """Where there is no memory or C stack for this, the host code runs all the same."""
    cdef Frame* frame = innermost
    # Opening a shadow can run finalizers, so that comes first.
    while frame != NULL and frame.shown == NULL:
        if unlikely(not open_shadow(frame)):
            return
        frame = frame_below(frame)
    cdef HostFrame** top
    if frame == NULL:
        top = fs_top_host_frame(fs_thread_state())
    else:
        top = frame.shown.top
        show_position(frame, frame.shown)
    cdef Frame* end = frame
    cdef HostFrame** link = top
    cdef HostFrame* below = top[0]
    frame = innermost
    while frame != end:
        frame.shown, frame.shadow.top = frame.shadow, top
        show_position(frame, frame.shadow)
        link[0], link = &frame.shadow.host, &frame.shadow.host.previous
        frame = frame_below(frame)
    link[0] = below


cdef inline bint open_shadow(Frame* frame) noexcept:
    cdef Shadow* shadow = frame.shadow
    if shadow != NULL and unlikely(shadow.is_open):
        return True
    if unlikely(shadow == NULL or shadow.locals == NULL or (<Function>frame.function).stand_in is None):
        return equip_shadow(frame)
    start_shadow(frame, shadow)
    return True


cdef inline void start_shadow(Frame* frame, Shadow* shadow) noexcept:
    fs_set_host_function(&shadow.host, <PyObject*>(<Function>frame.function).stand_in)
    shadow.is_open, shadow.was_kept, frame.is_kept = True, frame.is_kept, False


cdef bint equip_shadow(Frame* frame) noexcept:
    """Opens a shadow, after making whichever of its parts are missing."""
    if not host_frames_are_known or (<Code>frame.body.code).stub_fields is None:
        return False
    cdef int* frames_left = lend_frames()
    try:
        stub, locals = stub_of(<Code>frame.body.code), locals_for(frame)
        stand_in_of(<Function>frame.function)
        if frame.shadow == NULL:
            frame.shadow = new_shadow(frame.body, stub)
    except BaseException:
        return False
    finally:
        frames_left[0] -= LENT_FRAMES
    if frame.shadow.locals == NULL:
        frame.shadow.locals = frame.shadow.host.f_locals = new_ref(<PyObject*>locals)
    if not frame.shadow.is_open:
        start_shadow(frame, frame.shadow)
    return True


cdef Shadow* new_shadow(Body* body, object stub) except NULL:
    cdef uintptr_t first = fs_first_code_unit(stub) + units_before_instructions() * CODE_UNIT
    cdef Shadow* shadow = <Shadow*>PyMem_Malloc(sizeof(Shadow) + fs_host_frame_extra(stub))
    if shadow == NULL:
        raise MemoryError
    shadow.origin, shadow.locals, shadow.is_open = first - scaled(body.start), NULL, False
    fs_init_host_frame(&shadow.host, stub)
    return shadow


cdef object locals_for(Frame* frame):
    cdef Code code = <Code>frame.body.code
    cdef FrameView view
    if code.namespace == GLOBAL_NAMESPACE:
        return (<Function>frame.function).globals
    if code.namespace != NO_NAMESPACE:
        return <object>object_at(frame, offset_of_register(code.namespace))
    if frame.shadow != NULL and frame.shadow.locals != NULL:
        return <object>frame.shadow.locals
    view = new_view()
    view.frame = frame
    return view


cdef object stand_in_of(Function function):
    """A Python function with the same module and globals, which is where CPython looks for those of a frame.

    An import from C fails if a frame's globals lack `__builtins__`, so such globals are not shown.
    """
    if function.stand_in is None:
        shown = function.globals
        if "__builtins__" not in <dict>shown:
            shown = {} if function.module is None else {"__name__": function.module}
            shown["__builtins__"] = PYTHON_BUILTINS
        made = new_python_function(empty_function.__code__, shown)
        made.__module__ = function.module
        with cython.critical_section(function):
            if function.stand_in is None:
                function.stand_in = made
    return function.stand_in


cdef inline FrameView view_in(Frame* frame):
    """The view of an open shadow, or None if it has a namespace."""
    return <FrameView>frame.shadow.locals if (<Code>frame.body.code).namespace == NO_NAMESPACE else None


cdef inline void close_shadow(Frame* frame) noexcept:
    """Comes before a frame's registers are emptied."""
    cdef Shadow* shadow = frame.shadow
    if frame.shown != NULL:
        shadow.top[0], frame.shown = shadow.host.previous, NULL
    if unlikely(is_watched(frame, shadow)):
        leave_to_watchers(frame, shadow)
    shadow.is_open, frame.is_kept = False, shadow.was_kept


cdef inline bint is_watched(Frame* frame, Shadow* shadow) noexcept:
    return (
        shadow.host.frame_obj != NULL or (<Code>frame.body.code).namespace != NO_NAMESPACE
        or reference_count(shadow.locals) != 1 or (<FrameView>shadow.locals).added is not None
    )


cdef bint close_unwatched(Frame* frame) noexcept:
    """For machine code, which can end a frame that is shown unless someone wants its variables as they end."""
    if is_watched(frame, frame.shadow):
        return False
    close_shadow(frame)
    return True


cdef void leave_to_watchers(Frame* frame, Shadow* shadow) noexcept:
    """Whoever still holds the frame object, or its locals, keeps them as they are now."""
    cdef PyObject* error = fs_take_error()
    cdef PyObject* locals = shadow.locals
    if shadow.host.frame_obj != NULL:
        fs_release_frame_object(&shadow.host)
    if (<Code>frame.body.code).namespace == NO_NAMESPACE:
        (<FrameView>locals).detach(reference_count(locals) > 1)
    shadow.locals = NULL
    decref(locals)
    fs_restore_error(error)


cdef void free_shadow(Shadow* shadow) noexcept:
    if shadow.locals != NULL:
        (<FrameView>shadow.locals).frame = NULL
        decref(shadow.locals)
    PyMem_Free(shadow)


cdef object python_frame_of(Frame* frame):
    """The frame object of a frame that is running in this thread, or is suspended."""
    cdef Code code = <Code>frame.body.code
    cdef int index = frame.pc - frame.body.start
    if not open_shadow(frame) or (code.has_other_files and span_at(code, index)[0] != code.start[0]):
        return lone_python_frame(<Function>frame.function, span_at(code, index))
    if frame.shown == NULL:
        frame.shadow.host.previous = NULL
    show_position(frame, frame.shadow)
    return fs_host_frame_object(&frame.shadow.host)


cdef object lone_python_frame(Function function, object span):
    """A frame object that has only a name, a position and globals."""
    stub = new_stub(fields_of_frames(function.code), span, [])
    return new_python_frame(fs_thread_state(), <PythonCode*>stub, function.globals, NULL)
