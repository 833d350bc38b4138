# The operation table: the one definition of the IR, read by the verifier, the interpreter and the disassembler.
#
# A row's operands are spelled with one letter each:
#
#   O I F  a register that is written: an object, an integer or boolean, a float
#   o i f  a register or constant that is read; an object temporary is consumed, that is, released afterwards
#   *      any number of `o`, to the end of the instruction
#   +      any number of `O`, likewise
#   L      a label further on; B is a label at or before this point
#   n      a count; x is the index of a cell of the closure; v is a scalar type
#
# An operation never keeps an operand that it has not been given to consume, and it writes its result last. If it fails,
# its temporaries stay in their registers for the handler to release.

cdef enum Handler:
    DO_HELPER  # no inline form
    DO_FIRST_VISIT, DO_NATIVE
    DO_EXIT, DO_NOTHING, DO_JUMP, DO_LOOP, DO_JUMP_TABLE, DO_CALL, DO_CALL_METHOD, DO_RETURN
    DO_SITE, DO_SITE_MEMO, DO_SITE_FIELD, DO_SITE_STORE, DO_SITE_METHOD, DO_SITE_CALL
    DO_ADVANCE, DO_YIELD, DO_DELEGATE, DO_LOAD_ELEMENT, DO_STORE_ELEMENT, DO_LOAD_FIELD, DO_LOAD_ITEM_FIELD
    DO_MOVE, DO_MOVE_SCALAR, DO_CLEAR, DO_CHECK_SET, DO_CAST, DO_LOAD_FREE, DO_CURRENT_FUNCTION
    DO_LOAD_CELL, DO_STORE_CELL, DO_FREE_CELL, DO_QUIET_HELPER
    DO_JUMP_IF, DO_JUMP_UNLESS, DO_JUMP_IF_SAME, DO_JUMP_UNLESS_SAME
    DO_JUMP_LT, DO_JUMP_LE, DO_JUMP_EQ, DO_JUMP_NE, DO_JUMP_UINTS, DO_JUMP_FLOATS
    DO_BOX_INT, DO_BOX_FLOAT, DO_UNBOX_INT, DO_UNBOX_FLOAT, DO_NARROW_INT, DO_WRAP_INT, DO_INT_TO_FLOAT
    DO_ADD_INT, DO_SUB_INT, DO_MUL_INT, DO_FLOORDIV_INT, DO_MOD_INT, DO_LSHIFT_INT, DO_RSHIFT_INT, DO_RSHIFT_UINT
    DO_AND_INT, DO_OR_INT, DO_XOR_INT, DO_WRAPPING_ADD, DO_WRAPPING_SUB, DO_WRAPPING_MUL
    DO_ADD_FLOAT, DO_SUB_FLOAT, DO_MUL_FLOAT, DO_TRUEDIV_FLOAT
    # Special cases, which the assembler chooses.
    DO_BOX_INT64, DO_UNBOX_INT64, DO_RETURN_INT64, DO_LOOP_WHILE_LT, DO_LOOP_WHILE, DO_ADD_AND_LOOP
    DO_CLEAR_ONE, DO_USE_SLICE, DO_LOAD_WORD, DO_STORE_WORD, DO_LOAD_BYTE, DO_STORE_BYTE
    # The primitive rules of operators on objects.
    DO_ADD_INTS, DO_SUB_INTS, DO_MUL_INTS, DO_FLOORDIV_INTS, DO_MOD_INTS
    DO_LSHIFT_INTS, DO_RSHIFT_INTS, DO_AND_INTS, DO_OR_INTS, DO_XOR_INTS, DO_TRUEDIV_INTS, DO_COMPARE_INTS
    DO_ADD_FLOATS, DO_SUB_FLOATS, DO_MUL_FLOATS, DO_TRUEDIV_FLOATS, DO_COMPARE_FLOATS, DO_COMPARE_STRS
    DO_GET_ITEM, DO_SET_ITEM, DO_GET_KEY, DO_APPEND_STR, DO_NEGATE, DO_UNPACK
    # The cases that an instruction learns its way to.
    DO_GET_MEMBER, DO_GET_SLOT, DO_GET_INSTANCE_VALUE, DO_SET_MEMBER, DO_SET_SLOT, DO_SET_INSTANCE_VALUE
    DO_LOAD_MEMBER, DO_LOAD_METHOD, DO_LOAD_GLOBAL, DO_LOAD_BUILTIN, DO_STORE_GLOBAL
    DO_CALL_ANY, DO_CALL_LEN, DO_CALL_APPEND, DO_CALL_SUPER, DO_OPERATE, DO_GET_CLASS_CONSTANT, DO_SUBSCRIPT

# The C signature of a helper, and so how it fails.
cdef enum HelperShape:
    NO_HELPER       # it cannot fail, and each tier has it inline
    GIVES_OBJECT    # PyObject* (borrowed objects…): a new reference, or NULL
    GIVES_STATUS    # int (borrowed objects…): the result if there is one, or -1
    GIVES_SCALAR    # int (Scalar* result, Scalar, Scalar): 0 or -1
    TAKES_FRAME     # Instruction* (Machine*, Frame*, Instruction*): where to go on, or NULL

ctypedef PyObject* (*BinaryHelper)(PyObject*, PyObject*) noexcept
ctypedef int (*UnaryStatus)(PyObject*) noexcept
ctypedef int (*BinaryStatus)(PyObject*, PyObject*) noexcept
ctypedef int (*TernaryStatus)(PyObject*, PyObject*, PyObject*) noexcept
ctypedef int (*ScalarHelper)(Scalar*, Scalar, Scalar) noexcept
ctypedef Instruction* (*FrameHelper)(Machine*, Frame*, Instruction*) noexcept
ctypedef void (*Learner)(Frame*, Instruction*) noexcept

cdef struct Row:
    void* helper
    Learner learner  # chooses the instruction's handler, before each run of the helper
    const char* operands
    uint8_t shape
    uint8_t handler
    uint8_t inputs
    uint8_t outcomes
    bint is_operator
    bint is_quiet  # whether it runs no host code but finalizers, or else shows the frame itself
    bint names_member  # whether its second input is the name of a member
    uint8_t[<int>PAIR_COUNT] primitives

from cpython.number cimport (
    PyNumber_Absolute, PyNumber_Add, PyNumber_And, PyNumber_FloorDivide, PyNumber_InPlaceAdd, PyNumber_InPlaceAnd,
    PyNumber_InPlaceFloorDivide, PyNumber_InPlaceLshift, PyNumber_InPlaceMatrixMultiply, PyNumber_InPlaceMultiply,
    PyNumber_InPlaceOr, PyNumber_InPlaceRemainder, PyNumber_InPlaceRshift, PyNumber_InPlaceSubtract,
    PyNumber_InPlaceTrueDivide, PyNumber_InPlaceXor, PyNumber_Invert, PyNumber_Lshift, PyNumber_MatrixMultiply,
    PyNumber_Multiply, PyNumber_Negative, PyNumber_Or, PyNumber_Positive, PyNumber_Remainder, PyNumber_Rshift,
    PyNumber_Subtract, PyNumber_TrueDivide, PyNumber_Xor,
)
from cpython.object cimport (
    PyObject_DelItem, PyObject_GetAttr, PyObject_GetItem, PyObject_GetIter, PyObject_IsInstance, PyObject_SetAttr,
    PyObject_SetItem,
)
from cpython.sequence cimport PySequence_Contains, PySequence_Tuple

cdef Row[256] OPERATION_ROWS
# By name. It is filled on first use, so that importing the package does not pay for it.
cdef dict OPERATIONS = {}
# By the function of the `operator` module that means the same, which is how a rule names a primitive as its target.
cdef dict OPERATORS_BY_FUNCTION = {}

cdef set QUIET_OPERATIONS = set("""
    move check_set jump_if_same jump_unless_same is_exactly box_int box_float make_tuple make_list make_slice append
    make_cell load_cell store_cell clear_cell free_cell load_free load_global make_function set_defaults
    call call_method call_splat site return start yield delegate catches enter_handler leave_handler
""".split())


@cython.final
cdef class Operation:
    """One row of the operation table."""

    cdef int index
    cdef readonly str name
    cdef readonly str operands
    cdef readonly bint ends_block

    @property
    def helper(self) -> tuple[str, int] | None:
        """The C function that has the whole meaning, as its shape and address. None for a trivial operation."""
        cdef Row* row = &OPERATION_ROWS[self.index]
        if row.shape == NO_HELPER:
            return None
        return ("object", "status", "scalar", "frame")[row.shape - 1], <uintptr_t>row.helper

    @property
    def primitives(self) -> list[tuple[type, type]]:
        """The pairs of exact classes for which this operator runs in place."""
        cdef int pair
        return [classes_of_pair(pair) for pair in range(<int>PAIR_COUNT) if OPERATION_ROWS[self.index].primitives[pair]]

    def __repr__(self) -> str:
        return f"<operation {self.name} {self.operands}>"


cdef Row* define(str name, const char* operands, HelperShape shape, void* helper, Handler handler) except NULL:
    cdef Operation operation = Operation.__new__(Operation)
    operation.index, operation.name, operation.operands = len(OPERATIONS), name, operands.decode("ascii")
    operation.ends_block = name in ("jump", "loop", "return", "raise", "raise_from", "reraise")
    OPERATIONS[name] = operation
    cdef Row* row = &OPERATION_ROWS[operation.index]
    row.operands, row.shape, row.helper, row.handler = operands, shape, helper, handler
    row.inputs, row.names_member = operation.operands.count("o"), name in ("getattr", "setattr", "delattr")
    row.is_quiet = shape == GIVES_SCALAR or name in QUIET_OPERATIONS
    return row


cdef int inline_only(str name, const char* operands, Handler handler) except -1:
    define(name, operands, NO_HELPER, NULL, handler)
    return 0


cdef int on_frame(str name, const char* operands, void* helper, Handler handler=DO_HELPER) except -1:
    define(name, operands, TAKES_FRAME, helper, handler)
    return 0


cdef int on_scalars(str name, const char* operands, void* helper, Handler handler=DO_HELPER) except -1:
    define(name, operands, GIVES_SCALAR, helper, handler)
    return 0


cdef int on_objects(str name, const char* operands, void* helper, Handler handler=DO_HELPER) except -1:
    define(name, operands, GIVES_OBJECT if operands[0] == c'O' else GIVES_STATUS, helper, handler)
    return 0


cdef int learns(Learner learner, tuple names) except -1:
    for name in names:
        OPERATION_ROWS[(<Operation>OPERATIONS[name]).index].learner = learner
    return 0


cdef Row* define_operator(str name, void* helper, Handler on_ints, Handler on_floats) except NULL:
    import _operator
    cdef int pair
    cdef Row* row = define(name, b"Ooo", GIVES_OBJECT, helper, DO_HELPER)
    row.is_operator = True
    OPERATORS_BY_FUNCTION[getattr(_operator, name, None) or getattr(_operator, name + "_")] = OPERATIONS[name]
    row.primitives[<int>PAIR_INT_INT] = on_ints
    for pair in range(<int>PAIR_FLOAT_FLOAT, PAIR_INT_FLOAT + 1):
        row.primitives[pair] = on_floats
    return row


cdef int arithmetic(
    str name, void* helper, void* in_place, Handler on_ints=DO_HELPER, Handler on_floats=DO_HELPER,
    Handler on_strings=DO_HELPER,
) except -1:
    define_operator(name, helper, on_ints, on_floats).primitives[<int>PAIR_STR_STR] = on_strings
    define_operator("i" + name, in_place, on_ints, on_floats).primitives[<int>PAIR_STR_STR] = on_strings
    return 0


cdef int comparison(str name, void* helper, int outcomes) except -1:
    cdef Row* row = define_operator(name, helper, DO_COMPARE_INTS, DO_COMPARE_FLOATS)
    row.outcomes, row.primitives[<int>PAIR_STR_STR] = outcomes, DO_COMPARE_STRS
    return 0


cdef int define_operations() except -1:
    # Control. Only `loop` goes backwards, so that is where a running function can be interrupted.
    inline_only("jump", b"L", DO_JUMP)
    on_frame("loop", b"B", <void*>do_loop, DO_LOOP)
    inline_only("jump_table", b"in", DO_JUMP_TABLE)  # skips i of the n instructions that follow, or all of them
    define("jump_lt", b"Lii", NO_HELPER, NULL, DO_JUMP_LT).outcomes = IS_LESS
    define("jump_le", b"Lii", NO_HELPER, NULL, DO_JUMP_LE).outcomes = IS_LESS | IS_EQUAL
    define("jump_eq", b"Lii", NO_HELPER, NULL, DO_JUMP_EQ).outcomes = IS_EQUAL
    define("jump_ne", b"Lii", NO_HELPER, NULL, DO_JUMP_NE).outcomes = IS_LESS | IS_GREATER
    inline_only("jump_uints", b"Liin", DO_JUMP_UINTS)  # if the Outcome of comparing them is one of the bits of n
    inline_only("jump_floats", b"Lffn", DO_JUMP_FLOATS)
    on_frame("jump_if", b"Lo", <void*>do_jump_if, DO_JUMP_IF)
    on_frame("jump_unless", b"Lo", <void*>do_jump_if, DO_JUMP_UNLESS)
    on_frame("jump_if_same", b"Loo", <void*>do_jump_if_same, DO_JUMP_IF_SAME)
    on_frame("jump_unless_same", b"Loo", <void*>do_jump_if_same, DO_JUMP_UNLESS_SAME)
    on_frame("advance", b"LOo", <void*>do_advance)  # stores an iterator's next item, or jumps
    on_objects("find_case", b"Ioo", <void*>find_case)

    # Registers and cells.
    on_frame("move", b"Oo", <void*>do_move, DO_MOVE)
    inline_only("move_int", b"Ii", DO_MOVE_SCALAR)
    inline_only("move_float", b"Ff", DO_MOVE_SCALAR)
    inline_only("clear", b"On", DO_CLEAR)  # empties n registers
    on_frame("check_set", b"o", <void*>do_check_set, DO_CHECK_SET)
    on_frame("make_cell", b"O", <void*>do_make_cell, DO_QUIET_HELPER)
    on_frame("load_cell", b"Oo", <void*>do_load_cell, DO_LOAD_CELL)
    on_objects("store_cell", b"oo", <void*>store_cell, DO_STORE_CELL)
    on_objects("clear_cell", b"o", <void*>clear_cell)
    on_frame("free_cell", b"Ox", <void*>do_free_cell, DO_FREE_CELL)
    on_frame("load_free", b"Ox", <void*>do_load_free, DO_LOAD_FREE)
    on_frame("load_global", b"Oo", <void*>do_load_global)  # by name
    on_frame("store_global", b"oo", <void*>do_store_global)
    on_frame("delete_global", b"o", <void*>do_delete_global)

    # Functions. The second operand of a call is the names of its keyword arguments, or None.
    on_frame("call", b"Ooo*", <void*>do_call)
    on_frame("load_method", b"OOoo", <void*>do_load_method)  # a function, and its receiver or nothing
    on_frame("call_method", b"Ooo*", <void*>do_call_method)  # the first listed is that receiver
    on_frame("call_splat", b"Oooo", <void*>do_call_splat)  # with a list and a dict
    on_frame("site", b"O*", <void*>do_site)  # a constant call site, the names of the keywords, the arguments
    on_objects("add_arguments", b"ooo", <void*>append_arguments)  # the last operand is the callee, for errors
    on_objects("add_keywords", b"ooo", <void*>add_keywords)
    on_frame("return", b"o", <void*>do_return, DO_RETURN)
    on_frame("make_function", b"Oo*", <void*>do_make_function, DO_QUIET_HELPER)  # from a Code and cells
    on_objects("set_defaults", b"ooo", <void*>set_defaults)
    inline_only("current_function", b"O", DO_CURRENT_FUNCTION)
    on_frame("trace", b"oo", <void*>do_trace)

    # Exceptions. Unwinding empties the registers from that of the `catch` up, and leaves the exception in it.
    inline_only("catch", b"O", DO_NOTHING)
    on_objects("raise", b"o", <void*>raise_exception)
    on_objects("raise_from", b"oo", <void*>raise_exception_from)
    on_objects("reraise", b"o", <void*>reraise_exception)
    on_objects("catches", b"Ioo", <void*>catches)
    on_frame("enter_handler", b"Oo", <void*>do_enter_handler, DO_QUIET_HELPER)  # swaps sys.exception()
    on_frame("leave_handler", b"o", <void*>do_leave_handler, DO_QUIET_HELPER)

    # Generators and coroutines.
    on_frame("start", b"n", <void*>do_start)  # returns the frame, as the GeneratorKind n
    on_frame("yield", b"Oo", <void*>do_yield, DO_YIELD)
    # Yields all that an iterator does, and gives what it returns.
    on_frame("delegate", b"Oo", <void*>do_delegate, DO_DELEGATE)
    on_frame("delegable", b"Oo", <void*>do_delegable)  # the iterator of a `yield from`
    on_objects("awaitable", b"Oo", <void*>iterator_to_await)

    # Objects.
    arithmetic("add", <void*>PyNumber_Add, <void*>PyNumber_InPlaceAdd, DO_ADD_INTS, DO_ADD_FLOATS, DO_APPEND_STR)
    arithmetic("sub", <void*>PyNumber_Subtract, <void*>PyNumber_InPlaceSubtract, DO_SUB_INTS, DO_SUB_FLOATS)
    arithmetic("mul", <void*>PyNumber_Multiply, <void*>PyNumber_InPlaceMultiply, DO_MUL_INTS, DO_MUL_FLOATS)
    arithmetic(
        "truediv", <void*>PyNumber_TrueDivide, <void*>PyNumber_InPlaceTrueDivide, DO_TRUEDIV_INTS, DO_TRUEDIV_FLOATS
    )
    arithmetic("floordiv", <void*>PyNumber_FloorDivide, <void*>PyNumber_InPlaceFloorDivide, DO_FLOORDIV_INTS)
    arithmetic("mod", <void*>PyNumber_Remainder, <void*>PyNumber_InPlaceRemainder, DO_MOD_INTS)
    arithmetic("pow", <void*>raise_to_power, <void*>raise_to_power_in_place)
    arithmetic("matmul", <void*>PyNumber_MatrixMultiply, <void*>PyNumber_InPlaceMatrixMultiply)
    arithmetic("lshift", <void*>PyNumber_Lshift, <void*>PyNumber_InPlaceLshift, DO_LSHIFT_INTS)
    arithmetic("rshift", <void*>PyNumber_Rshift, <void*>PyNumber_InPlaceRshift, DO_RSHIFT_INTS)
    arithmetic("and", <void*>PyNumber_And, <void*>PyNumber_InPlaceAnd, DO_AND_INTS)
    arithmetic("or", <void*>PyNumber_Or, <void*>PyNumber_InPlaceOr, DO_OR_INTS)
    arithmetic("xor", <void*>PyNumber_Xor, <void*>PyNumber_InPlaceXor, DO_XOR_INTS)
    comparison("lt", <void*>compare_lt, IS_LESS)
    comparison("le", <void*>compare_le, IS_LESS | IS_EQUAL)
    comparison("eq", <void*>compare_eq, IS_EQUAL)
    comparison("ne", <void*>compare_ne, IS_LESS | IS_GREATER | IS_UNORDERED)
    comparison("gt", <void*>compare_gt, IS_GREATER)
    comparison("ge", <void*>compare_ge, IS_GREATER | IS_EQUAL)
    cdef Row* row = define_operator("getitem", <void*>PyObject_GetItem, DO_HELPER, DO_HELPER)
    row.primitives[<int>PAIR_LIST_INT] = row.primitives[<int>PAIR_TUPLE_INT] = DO_GET_ITEM
    row.primitives[<int>PAIR_DICT_STR] = DO_GET_KEY
    row = define("setitem", b"ooo", GIVES_STATUS, <void*>PyObject_SetItem, DO_HELPER)
    row.is_operator, row.primitives[<int>PAIR_LIST_INT] = True, DO_SET_ITEM
    on_objects("delitem", b"oo", <void*>PyObject_DelItem)
    on_objects("neg", b"Oo", <void*>PyNumber_Negative, DO_NEGATE)
    on_objects("pos", b"Oo", <void*>PyNumber_Positive)
    on_objects("invert", b"Oo", <void*>PyNumber_Invert)
    on_objects("abs", b"Oo", <void*>PyNumber_Absolute)
    on_objects("contains", b"Ioo", <void*>PySequence_Contains)
    on_objects("getattr", b"Ooo", <void*>PyObject_GetAttr)
    on_objects("setattr", b"ooo", <void*>PyObject_SetAttr)
    on_objects("delattr", b"oo", <void*>delete_member)
    on_objects("is_instance", b"Ioo", <void*>PyObject_IsInstance)
    on_objects("is_exactly", b"Ioo", <void*>is_exactly)
    on_objects("cast", b"Ooo", <void*>cast_object, DO_CAST)
    on_objects("iter", b"Oo", <void*>PyObject_GetIter)
    on_frame("make_tuple", b"O*", <void*>do_make_tuple, DO_QUIET_HELPER)
    on_frame("make_list", b"O*", <void*>do_make_list, DO_QUIET_HELPER)
    on_frame("make_dict", b"O*", <void*>do_make_dict)  # from keys and values in turn
    on_objects("add_entries", b"oo", <void*>add_entries)
    on_frame("make_slice", b"Oooo", <void*>do_make_slice, DO_QUIET_HELPER)
    on_frame("unpack", b"on+", <void*>do_unpack, DO_UNPACK)  # the nth target, counted from one, is starred
    on_objects("append", b"oo", <void*>append_item)
    on_objects("extend", b"oo", <void*>append_items)
    on_objects("to_tuple", b"Oo", <void*>PySequence_Tuple)
    on_frame("len", b"Io", <void*>do_length)
    on_frame("load_int", b"Ioiv", <void*>do_load_element, DO_LOAD_ELEMENT)  # from an array, by index
    on_frame("load_float", b"Foiv", <void*>do_load_element, DO_LOAD_ELEMENT)
    on_frame("store_int", b"voii", <void*>do_store_element, DO_STORE_ELEMENT)
    on_frame("store_float", b"voif", <void*>do_store_element, DO_STORE_ELEMENT)
    on_frame("field_int", b"Ioo", <void*>do_load_field, DO_LOAD_FIELD)  # of a struct, by its leaf
    on_frame("field_float", b"Foo", <void*>do_load_field, DO_LOAD_FIELD)
    on_frame("item_field_int", b"Ioio", <void*>do_load_item_field, DO_LOAD_ITEM_FIELD)  # of an array's item
    on_frame("item_field_float", b"Foio", <void*>do_load_item_field, DO_LOAD_ITEM_FIELD)
    on_frame("store_struct", b"oi*", <void*>do_store_struct)  # in an array, from the class and its fields

    # Conversions.
    on_frame("box_int", b"Oiv", <void*>do_box, DO_BOX_INT)
    on_frame("box_float", b"Ofv", <void*>do_box, DO_BOX_FLOAT)
    on_frame("unbox_int", b"Iov", <void*>do_unbox, DO_UNBOX_INT)
    on_frame("unbox_float", b"Fov", <void*>do_unbox, DO_UNBOX_FLOAT)
    on_scalars("narrow_int", b"Iiv", <void*>narrow_int, DO_NARROW_INT)
    on_scalars("narrow_uint", b"Iiv", <void*>narrow_uint)
    on_scalars("wrap_int", b"Iiv", <void*>wrap_int, DO_WRAP_INT)
    on_scalars("narrow_float32", b"Ff", <void*>narrow_float32)
    inline_only("int_to_float", b"Fi", DO_INT_TO_FLOAT)
    on_scalars("uint_to_float", b"Fi", <void*>uint_to_float)
    on_scalars("float_to_int", b"Ifv", <void*>float_to_int)

    # Integers of 64 bits, signed and unsigned, and floats.
    on_scalars("add_int", b"Iii", <void*>add_int, DO_ADD_INT)
    on_scalars("sub_int", b"Iii", <void*>sub_int, DO_SUB_INT)
    on_scalars("mul_int", b"Iii", <void*>mul_int, DO_MUL_INT)
    on_scalars("floordiv_int", b"Iii", <void*>floordiv_int, DO_FLOORDIV_INT)
    on_scalars("mod_int", b"Iii", <void*>mod_int, DO_MOD_INT)
    on_scalars("pow_int", b"Iii", <void*>pow_int)
    on_scalars("lshift_int", b"Iii", <void*>lshift_int, DO_LSHIFT_INT)
    on_scalars("rshift_int", b"Iii", <void*>rshift_int, DO_RSHIFT_INT)
    on_scalars("abs_int", b"Ii", <void*>abs_int)
    inline_only("and_int", b"Iii", DO_AND_INT)
    inline_only("or_int", b"Iii", DO_OR_INT)
    inline_only("xor_int", b"Iii", DO_XOR_INT)
    inline_only("wrapping_add", b"Iii", DO_WRAPPING_ADD)
    inline_only("wrapping_sub", b"Iii", DO_WRAPPING_SUB)
    inline_only("wrapping_mul", b"Iii", DO_WRAPPING_MUL)
    on_scalars("wrapping_lshift_int", b"Iii", <void*>wrapping_lshift_int)
    on_scalars("wrapping_lshift_uint", b"Iii", <void*>wrapping_lshift_uint)
    on_scalars("add_uint", b"Iii", <void*>add_uint)
    on_scalars("sub_uint", b"Iii", <void*>sub_uint)
    on_scalars("mul_uint", b"Iii", <void*>mul_uint)
    on_scalars("floordiv_uint", b"Iii", <void*>floordiv_uint)
    on_scalars("mod_uint", b"Iii", <void*>mod_uint)
    on_scalars("pow_uint", b"Iii", <void*>pow_uint)
    on_scalars("lshift_uint", b"Iii", <void*>lshift_uint)
    on_scalars("rshift_uint", b"Iii", <void*>rshift_uint, DO_RSHIFT_UINT)
    inline_only("add_float", b"Fff", DO_ADD_FLOAT)
    inline_only("sub_float", b"Fff", DO_SUB_FLOAT)
    inline_only("mul_float", b"Fff", DO_MUL_FLOAT)
    on_scalars("truediv_float", b"Fff", <void*>truediv_float, DO_TRUEDIV_FLOAT)
    on_scalars("floordiv_float", b"Fff", <void*>floordiv_float)
    on_scalars("mod_float", b"Fff", <void*>mod_float)
    on_scalars("pow_float", b"Fff", <void*>pow_float)
    on_scalars("neg_float", b"Ff", <void*>neg_float)
    on_scalars("abs_float", b"Ff", <void*>abs_float)

    learns(learn_member, ("getattr", "setattr", "load_method"))
    learns(learn_global, ("load_global", "store_global"))
    learns(learn_callee, ("call", "call_method"))
    learns(learn_iterator, ("advance",))
    return 0


def operation_table() -> dict[str, Operation]:
    """Every operation of the IR, by name. The compiler asks for this as it is imported, before it assembles code."""
    global empty_function, refusing_code
    made, refusing = eval("(lambda: None), (lambda: undefined).__code__", {})
    check_layouts()
    with cython.critical_section(OPERATIONS):
        if not OPERATIONS:
            empty_function, refusing_code = made, refusing
            set_up_python_frames()
            define_operations()
    return dict(OPERATIONS)
