# Assembled code, and the frames that it runs in.
#
# A frame is one heap block, and an operand is an offset in bytes from its header:
#
#   … constants and typed registers, numbered -1, -2, … │ Frame │ object registers, numbered 0, 1, …
#
# The frame owns what its object registers hold, and borrows its constants from its code.

cdef enum:
    # The bits of Instruction.consumes: which operands are temporaries that the instruction releases.
    CONSUMES_B = 1
    CONSUMES_C = 2
    CONSUMES_D = 4
    CONSUMES_BESIDE_RESULT = 8  # B or C, in a register that the result does not overwrite
    FIRST_SITE_ARGUMENT = 2
    SEEN_OPERATOR = 24  # the bits of a site's Place.seen from here up are the row of the operator that it runs
    MOST_SPARE_BYTES = 8192

# How many threads have a limit in force.
cdef uint64_t limited_threads = 0

cdef struct Instruction "Instruction":
    uint8_t handler   # the case of the loop that runs it, which an operator changes as it learns
    uint8_t row       # in OPERATION_ROWS
    uint8_t consumes
    uint8_t pair      # the Pair of classes that an operator's handler is for
    uint8_t searches  # how many more misses pass before it looks for a memo
    uint8_t outcomes  # the Outcomes that make a comparison true; whether an iterator is read in place; a key's place
    uint8_t follower  # the next instruction's handler, if that consumes this one's result and can be run with it; or 0
    uint8_t detail    # how far a search for memos has backed off
    int32_t a         # the result or the label
    int32_t b
    int32_t c
    int32_t d         # or the length of `listed`, or the hint of where a global is
    int32_t* listed   # the offsets of a list of operands, with the low bit set on those that are consumed

cdef struct MemoTable

cdef struct Place:
    int32_t source   # an index into Code.places
    int32_t handler  # the index of the `catch` that protects the instruction, or -1
    int32_t fallback  # an index into Code.binders, or -1
    uint32_t seen    # one bit for each Pair that an operator has met
    MemoTable* memos
    uint64_t met     # see visits.pxi
    uint8_t first_handler
    PyObject* site   # borrowed from Code.fallback_sites, once it has one

cdef struct Frame "Frame"
cdef struct Shadow

cdef struct Body "Body":
    Instruction* start  # NULL until the code is prepared
    int plain_arity     # the number of parameters if all are positional; -1 if not, or until the code is prepared
    int object_count
    int fixed_count
    int spares_wanted   # how many more frames may be kept
    int frameless_runs  # how many more calls from Python may go without a frame
    int frameless_misses
    Frame* spare        # frames to use again, with their constants in place and their object registers empty
    Scalar* fixed       # the image of what lies below a frame's header
    Place* places       # by instruction
    PyObject* code      # the Code that this is part of
    int blind_calls     # how many more helpers may be called by machine code that was made with no profile
    int rules_epoch     # how often its sites have forgotten their rules
    void* native        # its machine code, or NULL

cdef struct Frame "Frame":
    Body* body
    PyObject* function
    Instruction* pc     # the instruction that last called out or suspended
    Frame* caller       # NULL in an entry frame, the first of a run of the interpreter
    PyObject* instance  # what the caller is given, if this is the `__init__` of a class that it called
    bint is_kept        # whether it becomes a spare when it is released
    Shadow* shadow      # its Python frame, or NULL
    Shadow* shown       # the same, while that is on the thread's chain
    # In entry frames only. These links are not on the C stack, which a greenlet may swap out.
    Frame* innermost
    Frame* outer_entry
    Frame* sender       # the generator's frame that delegates to this one and may not be shown yet, or NULL

cdef struct Sink "Sink"

# One run of the interpreter.
cdef struct Machine "Machine":
    Frame* entry
    GuestThread* thread
    ThreadState* state
    fs_breaker* breaker
    int* frames_left
    PyObject* result    # NULL after an error
    bint in_generator
    bint suspended      # whether a generator has kept the entry frame
    PyObject* sent      # what a resumed `delegate` passes on: this value, or this exception
    PyObject* thrown
    Frame* sender       # for the entry frame
    Sink* sink          # what may take the items that the entry frame yields, or NULL
    Frame* floor        # the native frame that waits for the interpreter to return to it, or NULL
    Instruction* resume  # where the other tier is to go on, or NULL after an error

ctypedef Word (*NativeCode)(Machine*, Frame*, int index) noexcept


cdef inline Scalar* scalar_at(Frame* frame, int32_t offset) noexcept:
    return <Scalar*>(<char*>frame + offset)


cdef inline Word* word_at(Frame* frame, int32_t offset) noexcept:
    return &scalar_at(frame, offset).u


cdef inline PyObject* object_in(Frame* frame, int32_t offset) noexcept:
    """For an operand that is known to be a pointer."""
    return pointer_in(word_at(frame, offset)[0])


cdef inline Word* object_registers(Frame* frame) noexcept:
    return <Word*>(frame + 1)


cdef inline int32_t offset_of_register(int number) noexcept:
    return number * <int>sizeof(Word) + (<int>sizeof(Frame) if number >= 0 else 0)


cdef inline int register_at(int32_t offset) noexcept:
    return (offset - (<int>sizeof(Frame) if offset >= 0 else 0)) // <int>sizeof(Word)


cdef inline Instruction* jump_target(Instruction* pc) noexcept:
    return <Instruction*>(<char*>pc + pc.a)


cdef inline Place* place_of(Frame* frame) noexcept:
    return &frame.body.places[frame.pc - frame.body.start]


cdef Frame* allocate_frame "fs_allocate_frame"(Body* body) noexcept:
    cdef int i
    cdef size_t below = body.fixed_count * sizeof(Word)
    cdef char* block = <char*>PyMem_Malloc(below + sizeof(Frame) + body.object_count * sizeof(Word))
    if block == NULL:
        return <Frame*>raise_no_memory()
    memcpy(block, body.fixed, below)
    cdef Frame* frame = <Frame*>(block + below)
    frame.body, frame.is_kept = body, not FS_FREE_THREADED and body.spares_wanted > 0
    frame.instance, frame.innermost = NULL, NULL
    frame.shadow = frame.shown = NULL
    if frame.is_kept:
        body.spares_wanted -= 1
    for i in range(body.object_count):
        object_registers(frame)[i] = UNSET
    return frame


cdef inline void free_frame(Frame* frame) noexcept:
    if frame.shadow != NULL:
        free_shadow(frame.shadow)
    PyMem_Free(<Word*>frame - frame.body.fixed_count)


cdef inline Frame* bare_frame(Body* body) noexcept:
    """A frame with empty object registers and no function yet, or NULL with an error."""
    cdef Frame* frame = body.spare
    if FS_FREE_THREADED or unlikely(frame == NULL):
        return allocate_frame(body)
    body.spare = frame.caller
    return frame


cdef inline Frame* new_frame(Body* body, PyObject* function) noexcept:
    cdef Frame* frame = bare_frame(body)
    if likely(frame != NULL):
        frame.function = new_ref(function)
        frame.pc = body.start
    return frame


cdef inline void clear_registers(Word* first, Py_ssize_t count) noexcept:
    cdef Word* end = first + count
    while first != end:
        put_word(first, UNSET)
        first += 1


cdef inline void release_frame(Frame* frame) noexcept:
    """The frame must be off the guest stack already, since finalizers run."""
    if likely(frame.is_kept):
        empty_frame(frame, True)
    else:
        release_unusual_frame(frame)


cdef void release_unusual_frame "fs_release_unusual_frame"(Frame* frame) noexcept:
    if frame.shadow != NULL and frame.shadow.is_open:
        close_shadow(frame)
    empty_frame(frame, frame.is_kept)


cdef inline void empty_frame(Frame* frame, bint is_kept) noexcept:
    cdef Body* body = frame.body
    cdef PyObject* function = frame.function
    clear_registers(object_registers(frame), body.object_count)
    if is_kept:
        frame.caller = body.spare
        body.spare = frame
    else:
        free_frame(frame)
    decref(function)


cdef PyObject* box_in_place "fs_box_in_place"(Frame* frame, int32_t offset) except NULL:
    cdef Word* register = word_at(frame, offset)
    if register[0] == UNSET:
        raise_unset(frame, register_at(offset), False)
    cdef PyObject* box = object_from(register[0])
    if box != NULL:
        register[0] = word_of(box)
        if offset < 0:
            decref(box)  # a constant is borrowed, and this one's box is shared
    return box


cdef inline PyObject* object_at(Frame* frame, int32_t offset) except NULL:
    """Borrows an operand as an object."""
    cdef Word word = word_at(frame, offset)[0]
    return pointer_in(word) if likely(is_pointer(word)) else box_in_place(frame, offset)


cdef inline bint take_operand(Frame* frame, int32_t offset, bint consumed, Word* taken) noexcept:
    """Gives an owned copy of an operand. False, with no error, when that needs a box or the operand is not set."""
    cdef Word word = word_at(frame, offset)[0]
    if is_pointer(word):
        if consumed:
            word_at(frame, offset)[0] = UNSET
        else:
            incref(pointer_in(word))
    elif unlikely(word == UNSET or not (consumed or is_shared_int(word))):
        return False
    taken[0] = word
    return True


cdef inline bint can_take(Frame* frame, int32_t offset, bint consumed) noexcept:
    """Boxes an operand if take_operand needs that. False, with no error, if it is not set or memory runs out."""
    cdef Word word = word_at(frame, offset)[0]
    if likely(is_pointer(word)) or word != UNSET and (consumed or is_shared_int(word)):
        return True
    cdef PyObject* box = take_boxed(frame, offset, False, NULL)
    xdecref(box)
    return box != NULL


cdef inline PyObject* take_boxed(Frame* frame, int32_t offset, bint consumed, PyObject* replaced) noexcept:
    """A new reference to an operand, or NULL with no error. A float may reuse the box that it is about to replace."""
    cdef Word word = word_at(frame, offset)[0]
    cdef PyObject* box
    if is_pointer(word):
        take_operand(frame, offset, consumed, &word)
        return pointer_in(word)
    if unlikely(word == UNSET):
        return NULL
    if word & TAG_BITS == TAG_FLOAT and replaced != NULL and is_exact_float(replaced) and is_unshared(replaced):
        box = new_ref(replaced)
        read_float(word, &(<FloatObject*>box).ob_fval)
    else:
        box = object_from(word)
        if unlikely(box == NULL):
            clear_error()
            return NULL
    if not consumed and not is_shared_int(word):
        word_at(frame, offset)[0] = word_of(new_ref(box))
    return box


cdef inline bint is_unshared(PyObject* obj) noexcept:
    return not FS_FREE_THREADED and reference_count(obj) == 1


cdef inline bint store_word(Frame* frame, int32_t offset, bint consumed, PyObject** place) noexcept:
    """Puts an operand in a place that owns what it holds, which may be NULL. False, with no effect, if it cannot."""
    cdef PyObject* old = place[0]
    cdef PyObject* box = take_boxed(frame, offset, consumed, old)
    if unlikely(box == NULL):
        return False
    place[0] = box
    xdecref(old)
    return True


cdef inline bint store_operand(Frame* frame, Instruction* pc, PyObject** place) noexcept:
    """Ends an instruction that stores its third operand."""
    frame.pc = pc
    if unlikely(not store_word(frame, pc.d, pc.consumes & CONSUMES_D, place)):
        return False
    drop_pair(frame, pc)
    return True


cdef inline void drop_pair(Frame* frame, Instruction* pc) noexcept:
    if pc.consumes & CONSUMES_B:
        drop_word(word_at(frame, pc.b))
    if pc.consumes & CONSUMES_C:
        drop_word(word_at(frame, pc.c))


cdef inline void drop_operands(Frame* frame, Instruction* pc) noexcept:
    drop_pair(frame, pc)
    if pc.consumes & CONSUMES_D:
        drop_word(word_at(frame, pc.d))


cdef inline void drop_listed(Frame* frame, Instruction* pc) noexcept:
    cdef int i
    for i in range(pc.d):
        if pc.listed[i] & 1:
            drop_word(word_at(frame, pc.listed[i] - 1))


cdef inline Instruction* finish(Frame* frame, Instruction* pc, PyObject* result) noexcept:
    """Ends an instruction whose result is a new reference, or NULL after an error."""
    if result == NULL:
        return NULL
    drop_operands(frame, pc)
    put_word(word_at(frame, pc.a), word_of(result))
    return pc + 1


cdef inline Instruction* finish_with(Frame* frame, Instruction* pc, object result) noexcept:
    return finish(frame, pc, new_ref(<PyObject*>result))
