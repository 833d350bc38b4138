# Compiled functions, as Python sees them.

@cython.final
@cython.no_gc_clear  # frames need the code and the closure; any cycle also passes through a cell or a dict
cdef class Function:
    """A compiled lambda, which acts like a Python function."""

    cdef vectorcallfunc vectorcall
    cdef Body* body
    cdef readonly Code code
    cdef tuple closure
    cdef dict attributes  # the defaults, and whichever of `__name__` and its kin have been set; or None
    cdef dict __dict__
    cdef object __weakref__

    def __cinit__(self, Code code not None, tuple closure not None = ()):
        if code.body.code == NULL:  # a subclass's `__del__` can keep one whose constructor failed
            raise ValueError("the code was never initialized")
        if len(closure) != code.free_count:
            raise ValueError(f"the code needs {code.free_count} cells, not {len(closure)}")
        for cell in closure:
            if type(cell) is not Cell:
                raise TypeError(f"a closure holds cells, not {type(cell).__qualname__!r}")
        self.vectorcall = <vectorcallfunc>call_compiled
        self.body, self.code, self.closure = &code.body, code, closure

    def __dealloc__(self):
        # A default may be another compiled function.
        cdef PyObject* attributes = new_ref(<PyObject*>self.attributes)
        self.attributes = None
        release_nested(attributes)

    def __get__(self, instance: object, owner: object) -> object:
        return self if instance is None else new_bound_method(self, instance)

    def __repr__(self) -> str:
        return f"<compiled function {self.__qualname__} at {id(self):#x}>"

    def __reduce__(self) -> tuple:
        # The state comes after the function, since a default or an attribute may lead back to it.
        return *self.code.reduce(self), (vars(self) or None, dict(self.attributes or ()))

    def __copy__(self) -> Function:
        return self

    def __deepcopy__(self, memo: object) -> Function:
        return self

    def __explain__(self) -> str:
        return self.code.explain()

    def prepare(self) -> None:
        """Lower the function now, and not at its first call."""
        prepare_code(self.code)

    @property
    def tree(self) -> object:
        """The lambda that this was compiled from."""
        return self.code.describe("tree")

    @property
    def cells(self) -> tuple[Cell, ...]:
        """The cells of the variables that it closes over, in the order of `expr.free_variables(tree)`."""
        return self.closure

    @property
    def __code__(self) -> object:
        """A code object with the name, parameters and flags, for `inspect`. It does not hold the body."""
        return self.code.describe("__code__")


cdef dict attributes_of(Function function):
    if function.attributes is None:
        attributes = {}
        with cython.critical_section(function):
            if function.attributes is None:
                function.attributes = attributes
    return function.attributes


cdef inline object attribute_or_none(Function function, str name):
    return None if function.attributes is None else function.attributes.get(name)


@cython.final
@cython.internal
cdef class FunctionAttribute:
    """A writable attribute of functions, whose first value comes from their code."""

    cdef str name
    cdef object allowed
    cdef object on_class

    def __get__(self, function: object, owner: object) -> object:
        if function is None:
            return self.on_class
        attributes = attributes_of(<Function?>function)
        if self.name not in attributes:
            return attributes.setdefault(self.name, (<Function>function).code.describe(self.name))
        return attributes[self.name]

    def __set__(self, Function function not None, value: object) -> None:
        if not isinstance(value, self.allowed):
            raise TypeError(f"{self.name} cannot be set to a {type(value).__qualname__!r} object")
        attributes_of(function)[self.name] = value

    def __delete__(self, function: object) -> None:
        self.__set__(function, None)


cdef int add_function_attribute(str name, object allowed) except -1:
    cdef FunctionAttribute attribute = FunctionAttribute.__new__(FunctionAttribute)
    namespace = fs_class_dict(<PyTypeObject*>Function)
    attribute.name, attribute.allowed, attribute.on_class = name, allowed, namespace.get(name)
    namespace[name] = attribute
    return 0


cdef int set_up_functions() except -1:
    add_function_attribute("__name__", str)
    add_function_attribute("__qualname__", str)
    add_function_attribute("__module__", object)
    add_function_attribute("__doc__", object)
    add_function_attribute("__annotations__", dict)
    add_function_attribute("__defaults__", (tuple, type(None)))
    add_function_attribute("__kwdefaults__", (dict, type(None)))
    cdef Function model = Function(Code(None, 0, None))
    fs_enable_vectorcall(Function, offset_in(model, &model.vectorcall))
    fs_call_as_method(Function)
    return 0


set_up_functions()


cdef inline bint is_compiled(PyObject* obj) noexcept:
    return type_of(obj) == <PyTypeObject*>Function


cdef Instruction* do_make_function(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef int i
    closure = tuple([<object>object_at(frame, pc.listed[i] & ~1) for i in range(pc.d)])
    function = Function.__new__(Function, <object>object_at(frame, pc.b), closure)
    drop_listed(frame, pc)
    return finish_with(frame, pc, function)


cdef int set_defaults(object function, object positional, object keyword_only) except -1:
    function.__defaults__, function.__kwdefaults__ = positional, keyword_only
    return 0
