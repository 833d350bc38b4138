# GenericClass: the metaclass of instantiations that are real classes, such as Array[int32].

from _operator import getitem as GETITEM

ctypedef int (*SetAttribute)(object, object, PyObject*) except -1


cdef class GenericClass(type):
    """The class of a generic class, of its instantiations, and of their subclasses."""

    # __init_subclass__ sees a class whose object attributes are still NULL, so test a flag before reading one.
    cdef bint is_definition
    cdef bint is_instantiation
    cdef GenericCache cache
    cdef Instantiation instantiation

    def __init__(cls, name: str, bases: tuple, namespace: dict, /, **kwargs: object) -> None:
        super().__init__(name, bases, namespace, **kwargs)
        found = [base for base in cls.__mro__ if is_instantiated_class(base)]
        if len(found) > 1:
            raise TypeError(f"{name} can inherit from only one instantiation, not {name_of_types(tuple(found))}")

    @property
    def definition(cls) -> type:
        return cls if cls.is_definition else instantiation_of(cls).cache.definition

    @property
    def type_args(cls) -> tuple:
        return instantiation_of(cls).type_args

    @property
    def canonical_args(cls) -> tuple:
        return instantiation_of(cls).canonical_args

    @property
    def variant(cls) -> object:
        return instantiation_of(cls).variant

    def __explain__(cls) -> str:
        return (cls.cache if cls.is_definition else instantiation_of(cls)).__explain__()


cdef inline bint is_instantiated_class(object cls) noexcept:
    return isinstance(cls, GenericClass) and (<GenericClass>cls).is_instantiation


cdef GenericClass instantiated_base(object cls):
    """The instantiation that `cls` is or inherits from, or None."""
    if is_instantiated_class(cls):
        return <GenericClass>cls
    for base in cls.__mro__ or ():
        if is_instantiated_class(base):
            return <GenericClass>base
    return None


cdef Instantiation instantiation_of(GenericClass cls):
    cdef GenericClass base = instantiated_base(cls)
    if base is None:
        raise AttributeError(f"{cls.__qualname__} has no type arguments yet")
    return base.instantiation


cdef dict namespace_of_class(object doc):
    return {"__module__": "fastsite", "__doc__": doc, "__slots__": ()}


cdef dict namespace_of_instantiation(object definition, Instantiation instantiation):
    recipe = ClassRecipe(GETITEM, (definition, instantiation.type_args))
    return namespace_of_class(definition.__doc__) | {"__orig_bases__": (recipe,)}


cdef int set_class_attribute(object cls, object name, PyObject* value) except -1:
    """cloudpickle ends by setting each attribute of a class that it has made. An instantiation has them already."""
    if is_instantiated_class(cls) and name in cls.__dict__ and is_cloudpickle_calling():
        return 0
    return (<SetAttribute>slots_of(type).tp_setattro)(cls, name, value)


cdef void prepare_generic_metaclass(object meta) noexcept:
    follow_recipes(meta)
    slots_of(meta).tp_setattro = <void*>set_class_attribute


cdef int finish_instantiation(GenericClass cls, Instantiation instantiation) except -1:
    cls.instantiation = instantiation
    cls.is_instantiation = True
    slots_of(cls).tp_flags |= Py_TPFLAGS_IMMUTABLETYPE
    # Here rather than at import, which copyreg would slow.
    __import__("copyreg").pickle(type(cls), _reduce_generic_class)
    return 0


def _reduce_generic_class(cls: type) -> object:
    if not is_instantiated_class(cls):
        return cls.__qualname__
    return pickling().stored("type", GETITEM, (cls.definition, cls.type_args))
