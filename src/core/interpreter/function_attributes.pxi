# The writable attributes of compiled functions that have no field of their own.

cdef extern from *:
    """
    static PyGetSetDef fs_dict_accessors = {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict};
    #define fs_new_dict_attribute(cls) PyDescr_NewGetSet((PyTypeObject *)(cls), &fs_dict_accessors)
    """
    object fs_new_dict_attribute(object cls)

cdef enum:
    FORMAT_OF_VALUES = 1  # annotationlib.Format.VALUE


cdef dict attributes_of(Function function):
    if function.attributes is None:
        attributes = {}
        with cython.critical_section(function):
            if function.attributes is None:
                function.attributes = attributes
    return function.attributes


cdef object first_value(Function function, str name):
    if name == "__module__":
        return function.module
    if name == "__type_params__":
        return ()
    annotate = attributes_of(function).get("__annotate__") if name == "__annotations__" else None
    if annotate is None:
        return function.code.describe(name)
    annotations = annotate(<int>FORMAT_OF_VALUES)
    if not isinstance(annotations, dict):
        raise TypeError(f"__annotate__ returned non-dict of type '{name_of_class(annotations)}'")
    return annotations


cdef int check_same_body(Function function, object code) except -1:
    """Lets `types.coroutine` change the flags, and other decorators the names."""
    own = function.code.describe("__code__")
    if not isinstance(code, type(own)):
        raise TypeError("__code__ must be set to a code object")
    flags = code.co_flags & ~CO_ITERABLE_COROUTINE
    if code.replace(co_flags=flags, co_name=own.co_name, co_qualname=own.co_qualname) != own:
        raise ValueError(f"the body of the compiled function {function.__qualname__}() cannot be replaced")
    return 0


@cython.final
@cython.internal
cdef class FunctionAttribute:
    cdef str name
    cdef object allowed
    cdef str kind  # of object that is allowed
    cdef object on_class

    def __get__(self, function: object, owner: object) -> object:
        if function is None:
            return self.on_class
        attributes = attributes_of(<Function?>function)
        value = attributes.get(self.name, NO_VALUE)
        return attributes.setdefault(self.name, first_value(function, self.name)) if value is NO_VALUE else value

    def __set__(self, Function function not None, value: object) -> None:
        attributes = attributes_of(function)
        if self.name == "__code__":
            check_same_body(function, value)
        elif self.name == "__annotate__" and value is not None:
            if not callable(value):
                raise TypeError("__annotate__ must be callable or None")
            attributes.pop("__annotations__", None)
        elif self.name == "__annotations__":
            attributes.pop("__annotate__", None)
            value = {} if value is None else value
        if not isinstance(value, self.allowed):
            raise TypeError(f"{self.name} must be set to a {self.kind}")
        attributes[self.name] = value

    def __delete__(self, function: object) -> None:
        if self.name == "__annotate__":
            raise TypeError("__annotate__ cannot be deleted")
        self.__set__(function, None)


cdef int add_function_attribute(str name, object allowed=object, str kind=None) except -1:
    cdef FunctionAttribute attribute = FunctionAttribute.__new__(FunctionAttribute)
    namespace = fs_class_dict(<PyTypeObject*>Function)
    attribute.name, attribute.allowed, attribute.kind, attribute.on_class = name, allowed, kind, namespace.get(name)
    namespace[name] = attribute
    return 0


cdef int set_up_functions() except -1:
    add_function_attribute("__name__", str, "string object")
    add_function_attribute("__qualname__", str, "string object")
    add_function_attribute("__module__")
    add_function_attribute("__doc__")
    add_function_attribute("__code__")
    add_function_attribute("__annotations__", dict, "dict object")
    if PY_VERSION_HEX >= 0x030C0000:
        add_function_attribute("__type_params__", tuple, "tuple")
    if PY_VERSION_HEX >= 0x030E0000:
        add_function_attribute("__annotate__")
    fs_class_dict(<PyTypeObject*>Function)["__dict__"] = fs_new_dict_attribute(Function)
    cdef Function model = Function(Code(None, 0, None))
    fs_enable_vectorcall(Function, offset_in(model, &model.vectorcall))
    fs_call_as_method(Function)
    give_python_name(Function, b"function")
    return 0


set_up_functions()
