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


cdef class SequenceClass(GenericClass):
    """The class of Array, Vector, their instantiations, and subclasses of those."""

    cdef bint growable
    cdef ItemBlock no_items
    cdef object item
    cdef InstanceTest test  # None for a value type

    def __getitem__(cls, item_type: object) -> object:
        if unlikely(not cls.is_definition):
            raise TypeError(f"{cls.__qualname__} takes no item type; only Array and Vector do")
        return instantiation_for(cls.cache, item_type)


cdef BinarySlot general_class_subscript = slots_of(SequenceClass).tp_as_mapping.mp_subscript


cdef PyObject* subscript_sequence_class(PyObject* cls, PyObject* item_type) noexcept:
    """__getitem__ with a short cut for a hit."""
    cdef PyObject* found = NULL
    if likely((<SequenceClass>cls).is_definition):
        found = table_find((<SequenceClass>cls).cache.instantiations, &item_type, 1)
    return found if likely(found != NULL) else general_class_subscript(cls, item_type)


slots_of(SequenceClass).tp_as_mapping.mp_subscript = subscript_sequence_class
slots_of(SequenceClass).tp_as_sequence = NULL
prepare_generic_metaclass(SequenceClass)


cdef inline bint is_sequence_instantiation(object cls) noexcept:
    return type(cls) is SequenceClass and (<SequenceClass>cls).is_instantiation


cdef SequenceClass define_sequence_class(str name, object base, str doc):
    cdef SequenceClass cls = SequenceClass.__new__(SequenceClass, name, (base,), namespace_of_class(doc))
    cls.cache = GenericCache(ItemStorage, "T", name=name)
    cls.cache.definition, cls.cache.wrap = cls, _instantiate_sequence_class
    cls.growable = base is GrowableSequence
    cls.is_definition = True
    slots_of(cls).tp_flags |= Py_TPFLAGS_IMMUTABLETYPE
    return cls


def _instantiate_sequence_class(SequenceClass definition not None, Instantiation instantiation not None) -> type:
    generics_module("sequences")  # for a pickle or C code, which never touches the public names
    cdef ItemStorage storage = <ItemStorage?>instantiation.variant
    item, = instantiation.type_args
    test = instance_test(item) if storage.kind == KIND_REFERENCE else None
    bases = (definition,) if storage.kind == KIND_REFERENCE else (definition, BufferExporter)
    namespace = namespace_of_instantiation(definition, instantiation)
    namespace["item_type"] = staticmethod(item) if hasattr(type(item), "__get__") else item
    cdef SequenceClass cls = SequenceClass.__new__(SequenceClass, repr(instantiation), bases, namespace)
    cls.item, cls.test, cls.growable = item, test, definition.growable
    cls.no_items = empty_block(storage.kind, storage.itemsize)
    install_slots(cls)
    finish_instantiation(cls, instantiation)
    return cls
