# Verifies IR and packs it into instructions, and unpacks it again. Whatever passes is safe to run.
#
# IR is a list of tuples, each an operation's name and its operands. A register is written as twice its number, plus one
# for a temporary. Four directives go between them:
#
#   ("label", key)            names this point
#   ("region", key or None)   from here on, an exception goes to the `catch` at that label
#   ("binder", binder)        the next instruction is this binder's shortcut
#   ("place", ...)            from here on, this tuple describes the source and the variables in scope;
#                             a fourth item names the parameter whose argument is being checked
#
# Each register below zero has a letter in `kinds`: I or F for a typed register, and i, f or o for a constant.

cdef enum:
    # Offsets in bytes must fit an operand.
    MOST_INSTRUCTIONS = 1 << 25
    MOST_REGISTERS = 1 << 27


@cython.final
@cython.internal
cdef class Assembler:
    cdef Body body  # freed here unless a Code takes it
    cdef bytes kinds
    cdef tuple values
    cdef int free_count
    cdef int length
    cdef int listed_count
    cdef int32_t* next_listed
    cdef dict labels
    cdef list places
    cdef list binders
    cdef tuple current

    def __dealloc__(self):
        PyMem_Free(self.body.start)

    cdef int reject(self, str reason) except -1:
        raise ValueError(f"invalid IR: {reason}" + (f", in {self.current!r}" if self.current else ""))

    cdef int assemble(self, tuple program, int object_count) except -1:
        cdef int index
        if len(self.kinds) != len(self.values):
            self.reject("each register below zero needs a kind and a value")
        self.find_labels(program)
        if self.length > MOST_INSTRUCTIONS or not 0 <= object_count <= MOST_REGISTERS - len(self.kinds):
            self.reject("the function is too large")
        self.body.object_count, self.body.fixed_count = object_count, len(self.kinds)
        self.allocate()
        self.write_constants()
        self.write_instructions(program)
        self.current = None
        for index in range(self.length):
            self.link(index)
        for index in range(self.length):
            self.body.places[index].first_handler = self.body.start[index].handler
            self.body.start[index].handler = DO_FIRST_VISIT
        return 0

    cdef int find_labels(self, tuple program) except -1:
        cdef tuple item
        cdef Operation last = None
        self.labels = {}
        for item in program:
            self.current = item
            if not item:
                self.reject("an instruction is empty")
            operation = OPERATIONS.get(item[0])
            if operation is not None:
                last = <Operation>operation
                self.length += 1
                if last.operands.endswith(("*", "+")):
                    self.listed_count += len(item) + 1
            elif len(item) < 2 or item[0] not in ("label", "region", "binder", "place"):
                self.reject("there is no such operation")
            elif item[0] == "label" and self.labels.setdefault(item[1], self.length) != self.length:
                self.reject("the label is placed twice")
        self.current = None
        if last is None or not last.ends_block:
            self.reject("the code runs off its end")
        return 0

    cdef int allocate(self) except -1:
        cdef size_t size = (
            self.length * (sizeof(Instruction) + sizeof(Place))
            + self.body.fixed_count * sizeof(Scalar)
            + self.listed_count * sizeof(int32_t)
        )
        self.body.start = <Instruction*>PyMem_Malloc(size)
        if self.body.start == NULL:
            raise MemoryError
        memset(self.body.start, 0, size)
        self.body.fixed = <Scalar*>(self.body.start + self.length)
        self.body.places = <Place*>(self.body.fixed + self.body.fixed_count)
        self.next_listed = <int32_t*>(self.body.places + self.length)
        return 0

    cdef int write_constants(self) except -1:
        cdef int index
        cdef Scalar* place = self.body.fixed + self.body.fixed_count
        cdef char kind
        cdef int64_t number
        for index, value in enumerate(self.values):
            place -= 1
            kind = self.kinds[index]
            if kind == c'i':
                place.u = PyLong_AsUnsignedLongLongMask(value)
            elif kind == c'f':
                place.f = value
            elif kind == c'o':
                if not (fs_read_small_int(<PyObject*>value, &number) and tag_int(number, &place.u)
                        and is_shared_int(place.u)):
                    place.u = word_of(<PyObject*>value)
            elif kind != c'I' and kind != c'F':
                self.reject(f"{chr(kind)!r} is not a kind of register")
        return 0

    cdef int write_instructions(self, tuple program) except -1:
        cdef tuple item
        cdef int index = 0, handler = -1, fallback = -1
        self.places, self.binders = [None], []
        for item in program:
            self.current = item
            operation = OPERATIONS.get(item[0])
            if operation is not None:
                if index == self.length or 0 <= handler <= index:
                    self.reject("a handler must come after what it protects")
                self.write_instruction(index, (<Operation>operation).index, item)
                self.body.places[index] = Place(len(self.places) - 1, handler, fallback, 0, &NO_MEMOS, 0, 0, NULL)
                if fallback >= 0 and not can_be_shortcut(<Operation>operation):
                    self.reject("this operation cannot be a shortcut")
                index, fallback = index + 1, -1
            elif item[0] == "binder":
                if not isinstance(item[1], Binder):
                    self.reject("that is not a binder")
                fallback = len(self.binders)
                self.binders.append(item[1])
            elif item[0] == "place":
                self.places.append(item)
            elif item[0] == "region":
                handler = -1 if item[1] is None else self.position_of(item[1])
        return 0

    cdef int position_of(self, object label) except -1:
        cdef int position = self.labels.get(label, self.length)
        if position == self.length:
            self.reject("no instruction has that label")
        return position

    cdef int write_instruction(self, int index, int row, tuple item) except -1:
        cdef int i
        cdef Instruction* pc = self.body.start + index
        cdef const char* letters = OPERATION_ROWS[row].operands
        cdef int32_t[4] fields = [0, 0, 0, 0]
        cdef int field = first_field(letters), position = 1
        pc.row, pc.handler, pc.outcomes = row, OPERATION_ROWS[row].handler, OPERATION_ROWS[row].outcomes
        while letters[0] and letters[0] not in b'*+' and position < len(item):
            fields[field] = self.encode(letters[0], item[position], index)
            if letters[0] == c'o' and fields[field] & 1:
                fields[field] -= 1
                pc.consumes |= 1 << (field - 1)
            letters, field, position = letters + 1, field + 1, position + 1
        if letters[0] and letters[0] in b'*+':
            # The two words before the list are for the instruction's own use.
            pc.listed, fields[3] = self.next_listed + 2, len(item) - position
            for i in range(fields[3]):
                pc.listed[i] = self.encode(c'o' if letters[0] == c'*' else c'O', item[position + i], index)
            self.next_listed += fields[3] + 2
        elif letters[0] or position != len(item):
            self.reject("wrong number of operands")
        pc.a, pc.b, pc.c, pc.d = fields[0], fields[1], fields[2], fields[3]
        pc.handler = handler_for_type(pc)
        self.check_counts(pc, index)
        return 0

    cdef int check_counts(self, Instruction* pc, int index) except -1:
        if pc.handler == DO_CLEAR and pc.b > self.body.object_count - register_at(pc.a):
            self.reject("there are not that many registers")
        if pc.handler == DO_JUMP_TABLE and pc.c >= self.length - index - 1:
            self.reject("the table runs off the end")
        if OPERATION_ROWS[pc.row].helper == <void*>do_call_method and pc.d == 0:
            self.reject("a method needs a receiver")
        if pc.handler == DO_UNPACK:
            if pc.c > pc.d:
                self.reject("there is no such target")
            if pc.c or pc.d > MOST_ITEMS_IN_PLACE:
                pc.handler = DO_HELPER
        if OPERATION_ROWS[pc.row].helper == <void*>do_site:
            self.check_site(pc)
        return 0

    cdef int check_site(self, Instruction* pc) except -1:
        if pc.d < FIRST_SITE_ARGUMENT or pc.listed[0] >= 0 or pc.listed[1] >= 0:
            self.reject("a site and its names must be constants")
        if type(self.values[-register_at(pc.listed[0]) - 1]) is not CallSite:
            self.reject("that is not a call site")
        # So that a primitive can run on this instruction, as it does on an operator.
        if pc.d > FIRST_SITE_ARGUMENT:
            pc.b = pc.c = pc.listed[2] & ~1
            pc.consumes = (pc.listed[2] & 1) * CONSUMES_B
        if pc.d == FIRST_SITE_ARGUMENT + 2:
            pc.c = pc.listed[3] & ~1
            pc.consumes |= (pc.listed[3] & 1) * CONSUMES_C
        return 0

    cdef int32_t encode(self, char letter, object operand, int index) except? -1:
        cdef int number
        if letter == c'L' or letter == c'B':
            number = self.position_of(operand) - index
            if (number > 0) != (letter == c'L'):
                self.reject("`loop` goes backwards, and every other jump forwards")
            return number * <int>sizeof(Instruction)
        if letter == c'v':
            if not is_scalar_kind(kind_of(operand)):
                self.reject(f"{operand!r} is not a scalar type")
            return kind_of(operand)
        number = operand
        if letter == c'n' or letter == c'x':
            if number < 0 or (letter == c'x' and number >= self.free_count):
                self.reject(f"{number} is out of range")
            return number
        return self.encode_register(letter, number >> 1, number & 1)

    cdef int32_t encode_register(self, char letter, int number, bint temporary) except? -1:
        if not -self.body.fixed_count <= number < self.body.object_count:
            self.reject(f"there is no register {number}")
        cdef char kind = c'O' if number >= 0 else self.kinds[-number - 1]
        # A small letter reads, so it takes a constant or a register; a capital writes.
        if letter != kind and letter != kind + (c'a' - c'A'):
            self.reject(f"register {number} is of the kind {chr(kind)!r}, where {chr(letter)!r} is needed")
        return offset_of_register(number) + (temporary and letter == c'o' and number >= 0)

    cdef int link(self, int index) except -1:
        cdef Instruction* pc = self.body.start + index
        cdef int handler = self.body.places[index].handler
        if handler >= 0 and self.body.start[handler].handler != DO_NOTHING:
            self.reject("a handler must begin with `catch`")
        if index + 1 < self.length and pc[1].b == pc.a and pc[1].consumes & CONSUMES_B:
            if pc[1].handler in (DO_JUMP_IF, DO_JUMP_UNLESS, DO_UNBOX_INT64, DO_RETURN):
                pc.follower = pc[1].handler
            if pc.handler == DO_BOX_INT64 and pc.follower == DO_RETURN:
                pc.handler = DO_RETURN_INT64
        if index + 1 < self.length:
            link_to_next(pc)
        if pc.handler == DO_CLEAR and pc.b == 1:
            pc.handler = DO_CLEAR_ONE
        if pc.handler == DO_LOOP:
            copy_loop_test(pc, jump_target(pc))
            if pc.handler == DO_LOOP_WHILE_LT and (pc - 1).handler == DO_ADD_INT:
                (pc - 1).handler = DO_ADD_AND_LOOP
        return 0


cdef bint can_be_shortcut(Operation operation) except -1:
    cdef Row* row = &OPERATION_ROWS[operation.index]
    return row.is_operator or row.names_member or operation.name in (
        "call", "call_splat", "load_method", "delitem", "neg", "pos", "invert", "abs", "iter", "jump_if", "jump_unless"
    )


cdef int handler_for_type(Instruction* pc) noexcept:
    """The commonest types have cases of their own."""
    if pc.c == KIND_INT64 and pc.handler in (DO_BOX_INT, DO_UNBOX_INT):
        return DO_BOX_INT64 if pc.handler == DO_BOX_INT else DO_UNBOX_INT64
    if pc.handler == DO_LOAD_ELEMENT:
        return DO_LOAD_WORD if SCALAR_TRAITS[pc.d].size == 8 else DO_LOAD_BYTE if pc.d == KIND_UINT8 else pc.handler
    if pc.handler == DO_STORE_ELEMENT:
        return DO_STORE_WORD if SCALAR_TRAITS[pc.a].size == 8 else DO_STORE_BYTE if pc.a == KIND_UINT8 else pc.handler
    return pc.handler


cdef void link_to_next(Instruction* pc) noexcept:
    cdef void* next_helper = OPERATION_ROWS[pc[1].row].helper
    if pc[1].handler == DO_CLEAR and pc[1].a == pc.a and pc[1].b == 1:
        pc.follower = DO_CLEAR
    if pc.consumes & CONSUMES_B and pc.b != pc.a or pc.consumes & CONSUMES_C and pc.c != pc.a:
        pc.consumes |= CONSUMES_BESIDE_RESULT
    if OPERATION_ROWS[pc.row].helper == <void*>do_load_method and next_helper == <void*>do_call_method:
        if pc[1].b == pc.a and pc[1].listed[0] == pc.b | 1 and pc[1].consumes & CONSUMES_B:
            if pc.c == pc.a or not pc.consumes:
                pc.follower = DO_CALL_METHOD
    if OPERATION_ROWS[pc.row].helper == <void*>do_make_slice and pc[1].c == pc.a and pc[1].consumes & CONSUMES_C:
        if next_helper == <void*>PyObject_GetItem or next_helper == <void*>PyObject_SetItem:
            if pc.a != pc[1].b and pc.a != pc[1].d:
                pc.handler = DO_USE_SLICE


cdef void copy_loop_test(Instruction* edge, Instruction* test) noexcept:
    """Lets a loop's edge do the comparison of integers that begins the loop, and go where that would."""
    if DO_JUMP_LT <= test.handler <= DO_JUMP_NE:
        edge.handler = DO_LOOP_WHILE_LT if test.handler == DO_JUMP_LT else DO_LOOP_WHILE
        edge.b, edge.c, edge.d, edge.outcomes = test.b, test.c, edge.a + test.a, test.outcomes


cdef inline int first_field(const char* letters) noexcept:
    """Field `a` is for a result, a label or a type, so that the inputs of a helper always begin at `b`."""
    return letters[0] >= c'a' and letters[0] != c'v'


cdef tuple unpack_instruction(Body* body, int index, list names):
    """The reverse of assembling, with the index of an instruction for each label."""
    cdef int i
    cdef Instruction* pc = body.start + index
    cdef int32_t[4] fields = [pc.a, pc.b, pc.c, pc.d]
    cdef bytes letters = OPERATION_ROWS[pc.row].operands
    cdef int field = first_field(letters)
    cdef char letter
    item = [names[pc.row]]
    for letter in letters:
        if letter in b'*+':
            for i in range(pc.d):
                item.append(2 * register_at(pc.listed[i] & ~1) + (pc.listed[i] & 1))
        elif letter == c'L' or letter == c'B':
            item.append(jump_target(pc) - body.start)
        elif letter == c'v':
            item.append(SCALAR_TYPES[fields[field]])
        elif letter == c'n' or letter == c'x':
            item.append(fields[field])
        else:
            item.append(2 * register_at(fields[field]) + (field > 0 and pc.consumes >> (field - 1) & 1))
        field += 1
    return tuple(item)
