# Compiled functions, as Python sees them.

cdef extern from "Python.h":
    void class_changed "PyType_Modified"(PyTypeObject*)

# No hint fits a dict whose keys are not strings.
cdef dict NO_NAMES = {None: None}


@cython.final
@cython.no_gc_clear  # frames need the code and the closure; a cycle passes through a cell, a dict or the defaults
cdef class Function:
    """A compiled lambda, which acts like a Python function."""

    cdef vectorcallfunc vectorcall
    cdef Body* body
    cdef PyObject* hinted_globals  # for machine code: the same two if they are exact dicts, or else NO_NAMES
    cdef PyObject* hinted_builtins
    # closures.pxi knows the order of the rest, and that each holds an object.
    cdef readonly Code code
    cdef tuple closure
    cdef object globals  # a dict, perhaps of a subclass
    cdef object builtins  # any mapping
    cdef object module
    cdef object stand_in  # for its Python frames; None until one is needed
    cdef tuple defaults  # or None
    cdef object keyword_defaults  # a dict, or None
    cdef dict attributes  # whichever of `__name__` and its kin have been set; or None
    cdef dict __dict__
    cdef object __weakref__

    def __cinit__(self, Code code not None, tuple closure not None = (), globals=None, builtins=None):
        check_closure(code, closure)
        if globals is None:
            globals = {}
        elif not isinstance(globals, dict):
            raise TypeError(f"globals must be a dict, not {type(globals).__qualname__!r}")
        self.vectorcall = <vectorcallfunc>call_compiled
        self.body, self.code, self.closure = &code.body, code, closure
        self.globals, self.builtins = globals, builtins_for(globals) if builtins is None else builtins
        self.hinted_globals = <PyObject*>(globals if type(globals) is dict else NO_NAMES)
        self.hinted_builtins = <PyObject*>(self.builtins if type(self.builtins) is dict else NO_NAMES)
        self.module = (<dict>globals).get("__name__")
        forget_empty_dict(<PyObject*>self)

    def __get__(self, instance: object, owner: object) -> object:
        return self if instance is None else new_bound_method(self, instance)

    def __repr__(self) -> str:
        return f"<function {self.__qualname__} at {id(self):#x}>"

    def __reduce__(self) -> tuple | str:
        state = {"__module__": self.module, "__defaults__": self.defaults, "__kwdefaults__": self.keyword_defaults}
        state |= {name: value for name, value in dict(self.attributes or ()).items() if name != "__code__"}
        return self.code.reduce(self, state)

    def __copy__(self) -> Function:
        return self

    def __deepcopy__(self, memo: object) -> Function:
        return self

    def __explain__(self) -> str:
        return self.code.explain()

    def prepare(self) -> None:
        """Lower the function now, and not at its first call."""
        prepare_code(self.code)

    def with_globals(self, globals: object, builtins: object = None) -> Function:
        """A function with the same code, closure and defaults, and other global variables."""
        cdef Function function = Function.__new__(Function, self.code, self.closure, globals, builtins)
        function.defaults, function.keyword_defaults = self.__defaults__, self.__kwdefaults__
        return function

    @property
    def tree(self) -> object:
        """The lambda that this was compiled from."""
        return self.code.describe("tree")

    @property
    def __closure__(self) -> tuple | None:
        """The cells of the variables that it closes over, in the order of `expr.free_variables(tree)`."""
        return self.closure or None

    @property
    def __globals__(self) -> dict:
        return self.globals

    @property
    def __builtins__(self) -> object:
        return self.builtins

    @property
    def __defaults__(self) -> tuple | None:
        with cython.critical_section(self):
            return self.defaults

    @__defaults__.setter
    def __defaults__(self, defaults: object) -> None:
        if defaults is not None and not isinstance(defaults, tuple):
            raise TypeError("__defaults__ must be set to a tuple object")
        with cython.critical_section(self):
            _released_after_the_section, self.defaults = self.defaults, <tuple>defaults

    @__defaults__.deleter
    def __defaults__(self) -> None:
        self.__defaults__ = None

    @property
    def __kwdefaults__(self) -> dict | None:
        with cython.critical_section(self):
            return self.keyword_defaults

    @__kwdefaults__.setter
    def __kwdefaults__(self, defaults: object) -> None:
        if defaults is not None and not isinstance(defaults, dict):
            raise TypeError("__kwdefaults__ must be set to a dict object")
        with cython.critical_section(self):
            _released_after_the_section, self.keyword_defaults = self.keyword_defaults, defaults

    @__kwdefaults__.deleter
    def __kwdefaults__(self) -> None:
        self.__kwdefaults__ = None

    @property
    def __class__(self) -> type:
        """Libraries test for Python's own class, as `inspect.isfunction` does."""
        return class_shown_by(self, type(empty_function))

    def __set_name__(self, owner: object, name: object, /) -> None:
        """Does for three special methods what `type` does only for Python's own functions."""
        if name in ("__new__", "__init_subclass__", "__class_getitem__") and isinstance(owner, type):
            namespace = fs_class_dict(<PyTypeObject*>owner)
            if namespace.get(name) is self:
                wrapper = PYTHON_BUILTINS["staticmethod" if name == "__new__" else "classmethod"](self)
                class_changed(<PyTypeObject*>owner)
                namespace[name] = wrapper
                class_changed(<PyTypeObject*>owner)


cdef inline bint is_compiled(PyObject* obj) noexcept:
    return type_of(obj) == <PyTypeObject*>Function


cdef inline int check_closure(Code code, tuple closure) except -1:
    if code.body.code == NULL:  # a subclass's `__del__` can keep one whose constructor failed
        raise ValueError("the code was never initialized")
    if len(closure) != code.free_count:
        raise ValueError(f"the code needs {code.free_count} cells, not {len(closure)}")
    for cell in closure:
        if not is_cell(<PyObject*>cell):
            raise TypeError(f"a closure holds cells, not {type(cell).__qualname__!r}")
    return 0


cdef int set_defaults(object function, object positional, object keyword_only) except -1:
    function.__defaults__, function.__kwdefaults__ = positional, keyword_only
    return 0
