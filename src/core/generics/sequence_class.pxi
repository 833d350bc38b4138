# The metaclass of Array and Vector, which makes `Array[T]` a real class through a GenericCache.


@cython.final
@cython.internal
cdef class ItemStorage:
    """The variant of an array or vector: how its items are stored."""

    cdef ValueKind kind
    cdef Py_ssize_t itemsize
    cdef object canonical_type

    def __cinit__(self, canonical_type: object) -> None:
        self.kind, self.canonical_type = kind_of(canonical_type), canonical_type
        self.itemsize = sizeof(PyObject*) if self.kind == KIND_REFERENCE else (<ValueType>canonical_type).itemsize

    def __repr__(self) -> str:
        what = "references" if self.kind == KIND_REFERENCE else f"unboxed {self.canonical_type!r}"
        return f"<storage for {what}, {self.itemsize} bytes each>"


cdef class SequenceClass(type):
    """The class of Array, Vector, their instantiations, and subclasses of those."""

    # __init_subclass__ sees a class whose object attributes are still NULL, so the flags come first.
    cdef bint is_definition
    cdef bint is_instantiation
    cdef bint growable
    cdef ItemBlock no_items
    cdef GenericCache cache
    cdef Instantiation instantiation
    cdef object item
    cdef InstanceTest test  # None for a value type

    def __init__(cls, name: str, bases: tuple, namespace: dict, /, **kwargs: object) -> None:
        super().__init__(name, bases, namespace, **kwargs)
        found = [base for base in cls.__mro__ if is_sequence_instantiation(base)]
        if len(found) > 1:
            raise TypeError(f"{name} can inherit from only one instantiation, not {name_of_types(tuple(found))}")

    def __getitem__(cls, item_type: object) -> object:
        if unlikely(not cls.is_definition):
            raise TypeError(f"{cls.__qualname__} takes no item type; only Array and Vector do")
        return instantiation_for(cls.cache, item_type)

    @property
    def definition(cls) -> type:
        """Array or Vector."""
        return cls if cls.is_definition else described_class(cls).instantiation.cache.definition

    @property
    def type_args(cls) -> tuple:
        return described_class(cls).instantiation.type_args

    @property
    def canonical_args(cls) -> tuple:
        return described_class(cls).instantiation.canonical_args

    @property
    def variant(cls) -> object:
        return described_class(cls).instantiation.variant

    def __explain__(cls) -> str:
        if cls.is_definition:
            return cls.cache.__explain__()
        return described_class(cls).instantiation.__explain__()


cdef BinarySlot general_class_subscript = slots_of(SequenceClass).tp_as_mapping.mp_subscript


cdef PyObject* subscript_sequence_class(PyObject* cls, PyObject* item_type) noexcept:
    """__getitem__ with a short cut for a hit."""
    cdef PyObject* found = NULL
    if likely((<SequenceClass>cls).is_definition):
        found = table_find((<SequenceClass>cls).cache.instantiations, &item_type, 1)
    return found if likely(found != NULL) else general_class_subscript(cls, item_type)


slots_of(SequenceClass).tp_as_mapping.mp_subscript = subscript_sequence_class
slots_of(SequenceClass).tp_as_sequence = NULL


cdef inline bint is_sequence_instantiation(object cls) noexcept:
    return type(cls) is SequenceClass and (<SequenceClass>cls).is_instantiation


cdef SequenceClass instantiated_base(object cls):
    """The Array[T] or Vector[T] that `cls` is or inherits from, or None."""
    if is_sequence_instantiation(cls):
        return <SequenceClass>cls
    for base in cls.__mro__ or ():
        if is_sequence_instantiation(base):
            return <SequenceClass>base
    return None


cdef SequenceClass described_class(object cls):
    cdef SequenceClass base = instantiated_base(cls)
    if base is None:
        raise AttributeError(f"{cls.__qualname__} has no item type yet")
    return base


cdef SequenceClass define_sequence_class(str name, object base, object abstract_base, str doc):
    namespace = {"__module__": "fastsite", "__doc__": doc, "__slots__": ()}
    cdef SequenceClass cls = SequenceClass.__new__(SequenceClass, name, (base,), namespace)
    cls.cache = GenericCache(ItemStorage, "T", name=name)
    cls.cache.definition, cls.cache.wrap = cls, _instantiate_sequence_class
    cls.growable = base is GrowableSequence
    cls.is_definition = True
    abstract_base.register(cls)
    slots_of(cls).tp_flags |= Py_TPFLAGS_IMMUTABLETYPE
    return cls


def _instantiate_sequence_class(SequenceClass definition not None, Instantiation instantiation not None) -> type:
    cdef ItemStorage storage = <ItemStorage?>instantiation.variant
    item, = instantiation.type_args
    test = instance_test(item) if storage.kind == KIND_REFERENCE else None
    bases = (definition,) if storage.kind == KIND_REFERENCE else (definition, BufferExporter)
    namespace = {"__module__": "fastsite", "__doc__": definition.__doc__, "__slots__": (), "item_type": item}
    if hasattr(type(item), "__get__"):
        namespace["item_type"] = staticmethod(item)
    cdef SequenceClass cls = SequenceClass.__new__(SequenceClass, repr(instantiation), bases, namespace)
    cls.instantiation, cls.item, cls.test, cls.growable = instantiation, item, test, definition.growable
    cls.no_items = empty_block(storage.kind, storage.itemsize)
    cls.is_instantiation = True
    install_slots(cls)
    slots_of(cls).tp_flags |= Py_TPFLAGS_IMMUTABLETYPE
    # Here rather than at import, which copyreg would slow.
    __import__("copyreg").pickle(SequenceClass, _reduce_sequence_class)
    return cls
