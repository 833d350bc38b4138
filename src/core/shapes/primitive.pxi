# Primitives: targets that are plain data, so that a tier can run them in place of a call.
#
# Each has its whole meaning for any arguments, since Python code can call it. What it knows of a shape or a class is
# only a short cut. Each owns what it uses while other code runs, so its caller need not own it.

# With `args` for the call's arguments:
cdef enum PrimitiveKind:
    PRIMITIVE_GET_FIELD       # args[0].values[index] if its shape is `shape_id`; else the field `name`
    PRIMITIVE_SET_FIELD       # the same = args[1], which is the result
    PRIMITIVE_ADD_FIELD       # the same, and the shape becomes `subject`
    PRIMITIVE_DELETE_FIELD
    PRIMITIVE_HAS_FIELD       # whether args[index] has the field `name`
    PRIMITIVE_LACKS_FIELD
    PRIMITIVE_NEW_SHAPED      # an instance of the class `subject[0]` with the empty shape `subject[1]`
    PRIMITIVE_CONSTRUCT       # the same; or, unless it is None, subject[2](that instance, *args[1:])
    PRIMITIVE_GET_MEMBER      # getattr(args[0], name)
    PRIMITIVE_SET_MEMBER      # setattr(args[0], name, args[1]), and gives args[1]
    PRIMITIVE_DELETE_MEMBER
    PRIMITIVE_CALL_MEMBER     # args[0].name(*args[1:])
    PRIMITIVE_SET_ITEM        # args[0][args[1]] = args[2], which is the result
    PRIMITIVE_CALL_FIRST      # args[0](*args[1:])
    PRIMITIVE_CALL_WITH_REST  # subject(*args[1:])
    PRIMITIVE_CALL_WEAKLY     # the same through the weak reference `subject`; CALL_FIRST once that is dead
    PRIMITIVE_OPERATE         # subject[1](*args), which is the operator subject[0] wherever that raises nothing
    PRIMITIVE_CONSTANT        # subject
    PRIMITIVE_ARGUMENT        # args[index]
    PRIMITIVE_ARE_PLAIN       # whether none of args[:index] has a `__meta_object__`
    PRIMITIVE_RAISE           # raise subject(*args)


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class Primitive(Vectorcallable):
    """One of the simplest operations, as a rule's target. The static methods make them."""
    cdef PrimitiveKind kind
    cdef uint32_t index
    cdef uint32_t shape_id
    cdef str name
    cdef object subject
    cdef str title
    cdef Memo memo
    cdef uint32_t misses
    cdef object __weakref__

    def __cinit__(self):
        self.vectorcall, self.kind, self.title = <vectorcallfunc>run_constant, PRIMITIVE_CONSTANT, "constant"

    def __init__(self):
        raise TypeError("a primitive is made by one of Primitive's static methods")

    @staticmethod
    def get_field(Shape shape not None, name):
        cdef Primitive made = primitive(PRIMITIVE_GET_FIELD, <vectorcallfunc>run_get_field, "get_field", name, None)
        return placed_in(shape, made)

    @staticmethod
    def set_field(Shape shape not None, name):
        cdef Shape after = shape.adding(name)
        cdef Primitive made = primitive(PRIMITIVE_SET_FIELD, <vectorcallfunc>run_set_field, "set_field", name, None)
        if after is shape or after.is_dictionary:
            return placed_in(shape, made)
        made = primitive(PRIMITIVE_ADD_FIELD, <vectorcallfunc>run_add_field, "set_field", name, after)
        made.shape_id, made.index = shape.id, shape.count
        return made

    @staticmethod
    def delete_field(name):
        return primitive(PRIMITIVE_DELETE_FIELD, <vectorcallfunc>run_delete_field, "delete_field", name, None)

    @staticmethod
    def has_field(uint32_t position, name):
        return primitive(PRIMITIVE_HAS_FIELD, <vectorcallfunc>run_test_field, "has_field", name, None, position)

    @staticmethod
    def lacks_field(uint32_t position, name):
        return primitive(PRIMITIVE_LACKS_FIELD, <vectorcallfunc>run_test_field, "lacks_field", name, None, position)

    @staticmethod
    def new_shaped(shaped_class, Shape shape not None):
        cls = shaped_class
        if not is_class(<PyObject*>cls) or not type.__subclasscheck__(Shaped, cls) or shape.count:
            raise TypeError(f"a new instance needs a subclass of Shaped and an empty shape, not {cls!r} and {shape!r}")
        if slots_of(cls).tp_new != slots_of(Shaped).tp_new and slots_of(cls).tp_new != slots_of(OpenShaped).tp_new:
            raise TypeError(f"{cls.__qualname__} has a __new__ of its own, so it must be called")
        free_quickly(cls)
        return primitive(PRIMITIVE_NEW_SHAPED, <vectorcallfunc>run_new_shaped, "new_shaped", "", (cls, shape))

    @staticmethod
    def construct(shaped_class, Shape shape not None, function=None):
        subject = (*(<Primitive>Primitive.new_shaped(shaped_class, shape)).subject, function)
        return primitive(PRIMITIVE_CONSTRUCT, <vectorcallfunc>run_construct, "construct", "", subject)

    @staticmethod
    def operate(operator, function):
        return primitive(PRIMITIVE_OPERATE, <vectorcallfunc>run_operate, "operate", "", (operator, function))

    @staticmethod
    def get_member(name):
        return primitive(PRIMITIVE_GET_MEMBER, <vectorcallfunc>run_get_member, "get_member", name, None)

    @staticmethod
    def set_member(name):
        return primitive(PRIMITIVE_SET_MEMBER, <vectorcallfunc>run_set_member, "set_member", name, None)

    @staticmethod
    def delete_member(name):
        return primitive(PRIMITIVE_DELETE_MEMBER, <vectorcallfunc>run_delete_member, "delete_member", name, None)

    @staticmethod
    def call_member(name):
        return primitive(PRIMITIVE_CALL_MEMBER, <vectorcallfunc>run_call_member, "call_member", name, None)

    @staticmethod
    def set_item():
        return primitive(PRIMITIVE_SET_ITEM, <vectorcallfunc>run_set_item, "set_item", "", None)

    @staticmethod
    def call_first():
        return primitive(PRIMITIVE_CALL_FIRST, <vectorcallfunc>run_call, "call_first", "", None)

    @staticmethod
    def call_with_rest(function):
        return primitive(PRIMITIVE_CALL_WITH_REST, <vectorcallfunc>run_call, "call_with_rest", "", function)

    @staticmethod
    def constant(value):
        return primitive(PRIMITIVE_CONSTANT, <vectorcallfunc>run_constant, "constant", "", value)

    @staticmethod
    def argument(uint32_t position):
        return primitive(PRIMITIVE_ARGUMENT, <vectorcallfunc>run_argument, "argument", "", None, position)

    @staticmethod
    def are_plain(uint32_t count):
        return primitive(PRIMITIVE_ARE_PLAIN, <vectorcallfunc>run_are_plain, "are_plain", "", None, count)

    @staticmethod
    def raise_from(make_error):
        return primitive(PRIMITIVE_RAISE, <vectorcallfunc>run_raise, "raise_from", "", make_error)

    @property
    def meaning(self):
        """A tuple that is the same for two primitives which do the same."""
        if self.kind <= PRIMITIVE_ADD_FIELD:
            return self.title, self.name
        subject = referent_or_none(<PyObject*>self.subject) if self.kind == PRIMITIVE_CALL_WEAKLY else self.subject
        return self.title, self.name, self.index, subject

    def __repr__(self):
        if self.name:
            return f"{self.title}({self.name!r})"
        if self.kind == PRIMITIVE_ARGUMENT:
            return f"args[{self.index}]"
        if self.subject is None and self.kind != PRIMITIVE_CONSTANT:
            return self.title
        subject = self.meaning[3]
        return f"{self.title}({getattr(subject, '__qualname__', None) or repr(subject)})"


make_callable(Primitive)


cdef Primitive primitive(
    PrimitiveKind kind, vectorcallfunc run, str title, object name, object subject, uint32_t index=0
):
    cdef Primitive made = Primitive.__new__(Primitive)
    made.name = field_name(name)
    if PRIMITIVE_GET_MEMBER <= kind <= PRIMITIVE_CALL_MEMBER:
        made.name = intern(made.name)  # CPython's method cache knows a name by its address.
    made.kind, made.vectorcall, made.title, made.subject, made.index = kind, run, title, subject, index
    return made


cdef Primitive placed_in(Shape shape, Primitive made):
    """Without the field in the shape, `shape_id` stays zero, which no instance has."""
    if made.name in shape.indexes:
        made.shape_id, made.index = shape.id, shape.indexes[made.name]
    return made


cdef inline bint is_primitive(PyObject* obj) noexcept:
    return type_of(obj) == <PyTypeObject*>Primitive


cdef bint holds_nothing(object target) noexcept:
    """Whether a target is sure to lead to no object of a guest's."""
    return is_primitive(<PyObject*>target) and not PyObject_IS_GC(<PyObject*>(<Primitive>target).subject)


cdef inline bint is_plain_call(Py_ssize_t count, size_t nargsf, PyObject* kwnames) noexcept:
    return likely(PyVectorcall_NARGS(nargsf) == count) and likely(kwnames == NULL)


cdef int check_count(Primitive self, Py_ssize_t count, size_t nargsf, PyObject* kwnames) except -1:
    if PyVectorcall_NARGS(nargsf) != count or count_arguments(0, kwnames):
        raise TypeError(f"{self!r} takes {count} positional arguments and no others")
    return 0


cdef PyObject* run_constant(PyObject* self, Arguments _args, size_t _nargsf, PyObject* _kwnames) noexcept:
    return new_ref(<PyObject*>(<Primitive>self).subject)


cdef object run_argument(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    return argument_at(self.index, args, nargsf, kwnames)


cdef object run_are_plain(Primitive self, Arguments args, size_t nargsf, PyObject* _kwnames):
    cdef Py_ssize_t i
    for i in range(min(self.index, PyVectorcall_NARGS(nargsf))):
        if not is_plain_class(type_of(args[i])):
            return False
    return True


cdef bint is_plainly_true(PyObject* predicate, Arguments args, Py_ssize_t nargs) noexcept:
    """For a primitive as a guard. It runs no other code, and so answers no wherever it would have to."""
    cdef PrimitiveKind kind = (<Primitive>predicate).kind
    cdef uint32_t index = (<Primitive>predicate).index
    if kind == PRIMITIVE_ARE_PLAIN:
        return 1 <= index <= min(2, nargs) and is_known_plain(type_of(args[0])) and (
            is_known_plain(type_of(args[index - 1]))
        )
    if FS_FREE_THREADED or kind not in (PRIMITIVE_HAS_FIELD, PRIMITIVE_LACKS_FIELD):
        return False
    if index >= nargs or not is_shaped(args[index]):
        return False
    # Either table has exact strings alone for its keys.
    cdef PyObject* shape = <PyObject*>(<Shaped>args[index]).shape
    cdef PyObject* names = (
        (<Shaped>args[index]).values[0] if (<Shape>shape).is_dictionary else <PyObject*>(<Shape>shape).indexes
    )
    return (dict_item(<object>names, <PyObject*>(<Primitive>predicate).name) != NULL) == (kind == PRIMITIVE_HAS_FIELD)


cdef object run_raise(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    check_stack()
    make_error = self.subject
    raise call_object(<PyObject*>make_error, args, nargsf, kwnames)


cdef object run_operate(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    check_stack()
    function = (<tuple>self.subject)[1]
    return call_object(<PyObject*>function, args, nargsf, kwnames)


cdef object run_set_item(Primitive self, Arguments args, size_t nargsf, PyObject* kwnames):
    if not is_plain_call(3, nargsf, kwnames):
        check_count(self, 3, nargsf, kwnames)
    (<object>args[0])[<object>args[1]] = <object>args[2]
    return <object>args[2]


cdef PyObject* run_call(PyObject* self, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    cdef Py_ssize_t nargs = PyVectorcall_NARGS(nargsf)
    if unlikely(nargs == 0 or not fs_stack_is_surely_fine()) and (<CallCheck>check_call)(self, nargs) < 0:
        return NULL
    cdef PrimitiveKind kind = (<Primitive>self).kind
    cdef PyObject* subject = <PyObject*>(<Primitive>self).subject
    cdef PyObject* callee = fs_referent(subject) if kind == PRIMITIVE_CALL_WEAKLY else NULL
    if callee == NULL:
        callee = new_ref(subject if kind == PRIMITIVE_CALL_WITH_REST else args[0])
    cdef PyObject* result = fs_call(callee, args + 1, nargs - 1, kwnames)
    decref(callee)
    return result


ctypedef int (*CallCheck)(PyObject*, Py_ssize_t) noexcept


cdef int check_call(PyObject* self, Py_ssize_t nargs) except -1:
    if nargs == 0:
        raise TypeError(f"{<object>self!r} needs a positional argument")
    return check_stack()
