# Code: what all the closures of one lambda share. The compiler's subclass supplies the IR, when it is first needed.

from libc.limits cimport INT_MAX


@cython.no_gc_clear  # frames borrow the constants; any cycle also passes through something mutable
cdef class Code:
    """The base of the compiler's code objects, which define these methods:

    lower()                       calls `assemble`
    describe(name)                `__name__`, `__code__` or another attribute of its functions
    unset_error(place, n, free)   the exception for reading register n, or cell n of the closure, before it is set
    snapshot(place, ...)          the frame that debuggers see
    reduce(function, state)       how a function is pickled
    explain()

    Its attribute `errors` words the errors that the interpreter raises.
    """

    cdef Body body
    cdef readonly int length
    cdef readonly int free_count
    cdef int positional_only, positional, keyword_only
    cdef bint has_star, has_double_star
    cdef tuple parameter_names  # the positional, then the keyword-only
    cdef list places
    cdef tuple binders  # of the instructions that are shortcuts
    cdef dict fallback_sites  # by the index of a binder, made on first use
    # What its Python frames are like. Without the fields it has none.
    cdef tuple stub_fields  # the values of FRAME_FIELDS
    cdef object start
    cdef int namespace
    cdef object stub
    cdef bint has_other_files  # than the stub's
    cdef list visible  # by place: None, or the numbers of the registers of its variables as the bytes of C ints
    cdef readonly bytes kinds
    cdef readonly tuple values
    cdef readonly object trace
    # For tiering: see heat.pxi.
    cdef public double heat  # the seconds in the interpreter
    cdef public double sampled_steps
    cdef readonly double sampled_calls
    cdef double watched_heat  # or 0
    cdef bint is_counting
    cdef int64_t calls_left, iterations_left
    # For the native tier.
    cdef readonly object sample  # a weak reference to one of its functions, or None
    cdef readonly list native_versions  # the latest last; an earlier one may still be running
    cdef int failures
    cdef double failing_since

    def __cinit__(self, object source, int free_count, object trace):
        self.body.code, self.body.plain_arity = <PyObject*>self, -1
        self.free_count, self.trace = free_count, trace

    def __dealloc__(self):
        cdef Frame* frame
        while self.body.spare != NULL:
            frame, self.body.spare = self.body.spare, self.body.spare.caller
            free_frame(frame)
        for index in range(self.length):
            free_memos(self.body.places[index].memos)
        PyMem_Free(self.body.start)
        # A constant may be another compiled function.
        cdef PyObject* values = new_ref(<PyObject*>self.values)
        self.values = None
        release_nested(values)

    def assemble(
        self, list program not None, int object_count, bytes kinds not None, tuple values not None,
        tuple parameter_names not None, int positional_only, int positional, bint has_star, bint has_double_star,
    ) -> None:
        """Verify IR and make it this code's own, unless another thread was first.

        The arguments arrive in the first object registers: the named ones, then the tuple and the dict.
        """
        cdef Assembler assembler = Assembler.__new__(Assembler)
        assembler.kinds, assembler.values, assembler.free_count = kinds, values, self.free_count
        if not 0 <= positional_only <= positional <= len(parameter_names) <= object_count - has_star - has_double_star:
            assembler.reject("the parameters do not fit the registers")
        if self.stub_fields is not None and self.namespace >= object_count:
            assembler.reject("the namespace is not in a register")
        assembler.assemble(tuple(program), object_count)
        cdef Body* body = &assembler.body
        cdef list visible = [None] * len(assembler.places)
        binders, fallback_sites = tuple(assembler.binders), {} if assembler.binders else None
        cdef int frame_bytes = sizeof(Frame) + (body.object_count + body.fixed_count) * sizeof(Word)
        with cython.critical_section(self):
            if self.body.start != NULL:
                return
            self.kinds, self.values, self.places, self.length = kinds, values, assembler.places, assembler.length
            self.binders, self.fallback_sites = binders, fallback_sites
            self.visible = visible
            self.parameter_names, self.positional_only, self.positional = parameter_names, positional_only, positional
            self.keyword_only = len(parameter_names) - positional
            self.has_star, self.has_double_star = has_star, has_double_star
            self.body.object_count, self.body.fixed_count = body.object_count, body.fixed_count
            self.body.fixed, self.body.places = body.fixed, body.places
            self.body.spares_wanted = 1 + MOST_SPARE_BYTES // frame_bytes
            fs_store(&self.body.start, body.start)
            body.start = NULL
            set_counting(self, False)

    def watch_heat(self, double seconds, /) -> None:
        """Have `warmed` called once, when the heat has grown by so much."""
        self.watched_heat = self.heat + seconds

    def count_steps(self, count: int, /) -> None:
        """Have `counted` called once, at the first call or the first iteration beyond so many."""
        prepare_code(self)
        self.calls_left = self.iterations_left = min(count, INT64_MAX)
        set_counting(self, True)

    def describe_frames(self, dict fields not None, object start, int namespace) -> None:
        """Before `assemble`, give the fields of a Python code object and the Span where it begins.

        `namespace` says what `f_locals` is: -1 for the variables, -2 for the globals, or the number of a parameter.
        """
        if namespace < GLOBAL_NAMESPACE:
            raise ValueError(f"there is no parameter {namespace}")
        values = tuple([fields[name] for name in FRAME_FIELDS])
        with cython.critical_section(self):
            if self.body.start == NULL and self.stub_fields is None:
                self.stub_fields, self.start, self.namespace = values, start, namespace

    @property
    def is_prepared(self) -> bool:
        return fs_load(&self.body.start) != NULL

    @property
    def is_native(self) -> bool:
        return fs_load(&self.body.native) != NULL

    @property
    def object_count(self) -> int:
        """The number of object registers."""
        prepare_code(self)
        return self.body.object_count

    @property
    def parameter_count(self) -> int:
        """The number of object registers that hold an argument on entry."""
        prepare_code(self)
        return self.positional + self.keyword_only + self.has_star + self.has_double_star

    def memos_at(self, int index) -> list[tuple]:
        """The memos of an instruction that still hold."""
        prepare_code(self)
        return describe_memos(&self.body.places[index]) if 0 <= index < self.length else []

    def operator_at(self, int index) -> str | None:
        """The operator whose primitives a `site` has run."""
        prepare_code(self)
        cdef int row = self.body.places[index].seen >> SEEN_OPERATOR if 0 <= index < self.length else 0
        return list(OPERATIONS)[row] if row else None

    def fallback_at(self, int index) -> tuple:
        """The binder whose shortcut an instruction is, and its site if it has needed one. None for each if not."""
        prepare_code(self)
        cdef int number = self.body.places[index].fallback if 0 <= index < self.length else -1
        return (None, None) if number < 0 else (self.binders[number], self.fallback_sites.get(number))

    def instructions(self) -> list[tuple]:
        """For each instruction: itself, its place, its handler's index or None, and the classes it has met."""
        cdef int index, pair
        prepare_code(self)
        names = list(OPERATIONS)
        listing = []
        for index in range(self.length):
            place = self.body.places[index]
            seen = [classes_of_pair(pair) for pair in range(<int>PAIR_COUNT) if place.seen >> pair & 1]
            handler = None if place.handler < 0 else place.handler
            listing.append((unpack_instruction(&self.body, index, names), self.places[place.source], handler, seen))
        return listing


cdef inline int prepare_code(Code code) except -1:
    if unlikely(fs_load(&code.body.start) == NULL):
        lower_code(code)
    return 0


cdef int lower_code(Code code) except -1:
    cdef int* frames_left = lend_frames()
    try:
        code.lower()
    finally:
        frames_left[0] -= LENT_FRAMES
    if fs_load(&code.body.start) == NULL:
        raise RuntimeError(f"{type(code).__qualname__}.lower() assembled nothing")
    return 0


cdef enum:
    LENT_FRAMES = 30


cdef inline int* lend_frames() noexcept:
    """Lets our own Python code run when a guest is at the recursion limit. The caller takes the frames back."""
    cdef int* frames_left = fs_frames_left(fs_thread_state())
    frames_left[0] += LENT_FRAMES
    return frames_left


def call_with_frames(object function, int count, /) -> object:
    """Call a function that may make `count` nested calls beyond the recursion limit, none of them through C."""
    cdef int* frames_left = fs_frames_left(fs_thread_state())
    count = min(max(count, 0), INT_MAX - max(frames_left[0], 0) - 2 * LENT_FRAMES)
    frames_left[0] += count
    try:
        return function()
    finally:
        frames_left[0] -= count


cdef object ask_code(Frame* frame, str method, tuple args):
    """Calls a method of a frame's code, with the frame's place as the first argument."""
    cdef Code code = <Code>frame.body.code
    cdef int* frames_left = lend_frames()
    try:
        return getattr(code, method)(code.places[place_of(frame).source], *args)
    finally:
        frames_left[0] -= LENT_FRAMES


cdef object ask_errors(Code code, str method, tuple args):
    """The exception for a fault that the interpreter has found, in the words of the code's language."""
    cdef int* frames_left = lend_frames()
    try:
        return getattr((<object>code).errors, method)(*args)
    finally:
        frames_left[0] -= LENT_FRAMES
