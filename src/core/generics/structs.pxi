# Structs: immutable records of value types, laid out as a C compiler would. A boxed one holds the same bytes.

from cpython.object cimport Py_TPFLAGS_BASETYPE
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.string cimport memcpy

cdef object NO_DEFAULT = object()
cdef uint64_t structs_declared = 0


@cython.final
cdef class Field:
    """One field of a struct: its `name`, its `type`, and its `offset` in bytes in its `owner`."""

    cdef readonly str name
    cdef readonly ValueType type
    cdef readonly Py_ssize_t offset
    cdef object default
    cdef readonly object owner

    def __cinit__(self, str name not None, ValueType type not None, Py_ssize_t offset) -> None:
        self.name, self.type, self.offset = name, type, offset

    def __get__(self, instance: object, _owner: object) -> object:
        if instance is None:
            return self
        if type(instance) is not self.owner:
            raise TypeError(f"field {self.name!r} does not belong to {type(instance).__qualname__!r}")
        return box_value(self.type, struct_bytes(instance) + self.offset)

    def __set__(self, instance: object, _value: object) -> None:
        raise AttributeError(f"cannot set field {self.name!r}: {type(instance).__qualname__} is an immutable struct")

    def __reduce__(self) -> tuple:
        return getattr, (self.owner, self.name)

    def __repr__(self) -> str:
        return f"<field {self.name}: {self.type!r} at offset {self.offset}>"


cdef class Struct:
    """The base of the classes that `@struct` makes."""

    def __repr__(self) -> str:
        check_stack()
        shown = [f"{field.name}={value!r}" for field, value in zip(type_of_struct(self).fields, field_values(self))]
        return f"{type(self).__qualname__}({', '.join(shown)})"

    def __eq__(self, other: object) -> object:
        if type(other) is not type(self):
            return NotImplemented
        return are_equal_structs(type_of_struct(self), struct_bytes(self), struct_bytes(other))

    def __ne__(self, other: object) -> object:
        # The class may have an __eq__ of its own.
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __hash__(self) -> int:
        cdef uint64_t mixed = 0
        cdef Scalar value
        cdef Field leaf
        for leaf in type_of_struct(self).own_leaves:
            value = load_scalar(leaf.type.value_kind, struct_bytes(self) + leaf.offset)
            mixed = mix(mixed, 0 if is_float_kind(leaf.type.value_kind) and value.f == 0 else value.u)
        return <Py_ssize_t>mixed

    def __reduce__(self) -> tuple:
        return pickling().stored("struct", _rebuild_struct, (type(self), fields_by_name(self)))

    def __replace__(self, /, **changes: object) -> object:
        """A copy with some fields changed."""
        return type(self)(**{**fields_by_name(self), **changes})

    def __bytes__(self) -> bytes:
        return struct_bytes(self)[:type_of_struct(self).itemsize]


cdef inline ValueType type_of_struct(object instance):
    return <ValueType>type_of(<PyObject*>instance)


cdef inline char* struct_bytes(object instance) noexcept:
    return <char*><PyObject*>instance + sizeof(PyObject)


cdef inline object box_value(ValueType cls, const char* place):
    """A scalar or struct from memory that stays where it is: the allocation may run a finalizer."""
    if cls.value_kind != KIND_STRUCT:
        return box_scalar(cls.value_kind, load_scalar(cls.value_kind, place))
    boxed = allocate_instance(<PyTypeObject*>cls, 0)
    memcpy(struct_bytes(boxed), place, cls.itemsize)
    return boxed


cdef inline int unbox_value(ValueType cls, object obj, char* place) except -1:
    """A scalar or struct into memory that stays where it is: the conversion may run Python code."""
    cdef Scalar scalar
    if cls.value_kind == KIND_STRUCT:
        check_struct(cls, obj)
        memcpy(place, struct_bytes(obj), cls.itemsize)
    else:
        unbox_scalar(cls.value_kind, obj, &scalar)
        store_scalar(cls.value_kind, place, scalar)
    return 0


cdef inline int check_struct(ValueType cls, object obj) except -1:
    if unlikely(type(obj) is not cls):
        raise TypeError(f"expected the struct {cls!r}, not {type(obj).__qualname__!r}")
    return 0


cdef inline bint are_equal_scalars(ValueKind kind, const char* left, const char* right) noexcept:
    if is_float_kind(kind):
        return load_scalar(kind, left).f == load_scalar(kind, right).f
    return load_scalar(kind, left).u == load_scalar(kind, right).u


cdef bint are_equal_structs(ValueType cls, const char* left, const char* right) noexcept:
    cdef Field leaf
    for leaf in cls.own_leaves:
        if not are_equal_scalars(leaf.type.value_kind, left + leaf.offset, right + leaf.offset):
            return False
    return True


cdef tuple field_values(object instance):
    cdef Field field
    return tuple([
        box_value(field.type, struct_bytes(instance) + field.offset) for field in type_of_struct(instance).own_fields
    ])


cdef dict fields_by_name(object instance):
    return {field.name: value for field, value in zip(type_of_struct(instance).own_fields, field_values(instance))}


def _rebuild_struct(cls: type, dict fields not None, /) -> object:
    """By name, so that a pickle outlasts a change to the order of the fields."""
    return cls(**fields)


cdef int set_fields(object instance, Arguments args, Py_ssize_t nargs, dict keywords) except -1:
    cdef ValueType cls = type_of_struct(instance)
    cdef Py_ssize_t position
    cdef Field field
    if nargs > len(cls.own_fields):
        raise TypeError(f"{cls!r}() takes {len(cls.own_fields)} fields, but {nargs} were given")
    if keywords:
        check_field_names(cls, keywords, nargs)
    for position in range(len(cls.own_fields)):
        field = <Field>cls.own_fields[position]
        if position < nargs:
            value = <object>args[position]
        else:
            value = keywords.get(field.name, field.default) if keywords else field.default
            if value is NO_DEFAULT:
                raise TypeError(f"{cls!r}() is missing the field {field.name!r}")
        try:
            unbox_value(field.type, value, struct_bytes(instance) + field.offset)
        except (TypeError, OverflowError) as error:
            error.add_note(f"in the field {cls!r}.{field.name}")
            raise
    return 0


cdef int check_field_names(ValueType cls, dict keywords, Py_ssize_t nargs) except -1:
    cdef list names = [(<Field>field).name for field in cls.own_fields]
    for name in keywords:
        if name not in names:
            raise TypeError(f"{cls!r} has no field {name!r}")
        if names.index(name) < nargs:
            raise TypeError(f"{cls!r}() got two values for the field {name!r}")
    return 0


cdef object construct_struct(object cls, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef Py_ssize_t nargs = PyVectorcall_NARGS(nargsf)
    instance = allocate_instance(<PyTypeObject*>cls, 0)
    set_fields(instance, args, nargs, None if kwnames == NULL else keywords_of(args, nargs, kwnames))
    return instance


cdef object new_struct(object cls, tuple args, PyObject* keywords):
    # Not in __cinit__: after a failure there, a subclass's __del__ would still get the instance.
    if kind_of(cls) != KIND_STRUCT:
        raise TypeError("declare a struct with @fastsite.struct")
    instance = allocate_instance(<PyTypeObject*>cls, 0)
    set_fields(instance, items_of(args), len(args), None if keywords == NULL else <dict>keywords)
    return instance


slots_of(Struct).tp_new = <void*>new_struct
slots_of(Struct).tp_vectorcall = NULL


cdef bytes padding_format(Py_ssize_t size):
    return b"%dx" % size if size else b""


def _declare_struct(str name not None, dict types not None, dict namespace not None) -> ValueType:
    """Make a struct with the fields in `types`. What `namespace` holds under a field's name is its default."""
    cdef Py_ssize_t end = 0, alignment = 1, gap
    cdef ValueType field_type
    cdef Field field, leaf
    cdef list fields = [], leaves = [], codes = [], named_codes = []
    if not types:
        raise TypeError(f"struct {name} needs at least one annotated field")
    for field_name, annotation in types.items():
        if kind_of(annotation) == KIND_REFERENCE:
            raise TypeError(f"field {field_name!r} of struct {name} must have a value type, not {annotation!r}")
        field_type = annotation
        if end + field_type.itemsize > PY_SSIZE_T_MAX // 4:
            raise OverflowError(f"struct {name} is too large")
        gap = -end & (field_type.alignment - 1)
        field = Field(field_name, field_type, end + gap)
        field.default = checked_default(field_type, namespace.get(field_name, NO_DEFAULT))
        fields.append(field)
        if field_type.value_kind == KIND_STRUCT:
            leaves += [Field(leaf.name, leaf.type, field.offset + leaf.offset) for leaf in field_type.own_leaves]
        else:
            leaves.append(field)
        codes.append(padding_format(gap) + field_type.struct_format)
        named_codes.append(padding_format(gap) + field_type.buffer_format + f":{field_name}:".encode())
        end = field.offset + field_type.itemsize
        alignment = max(alignment, field_type.alignment)
    gap = -end & (alignment - 1)

    members = {"__match_args__": tuple(types), **namespace, **dict(zip(types, fields)), "__slots__": ()}
    # The methods are left out of the recipe, since they may need the class.
    essentials = {key: namespace[key] for key in ("__module__", "__qualname__", *types) if key in namespace}
    members["__orig_bases__"] = (ClassRecipe(_declare_struct, (name, types.copy(), essentials)),)
    cdef ValueType cls = ValueType.__new__(ValueType, name, (Struct,), members)
    cls.itemsize, cls.alignment = end + gap, alignment
    cls.struct_format = b"".join(codes) + padding_format(gap)
    cls.buffer_format = b"T{" + b"".join(named_codes) + padding_format(gap) + b"}"
    cls.own_fields, cls.own_leaves, cls.kept_variants = tuple(fields), tuple(leaves), {}
    cls.serial = fs_add_word(&structs_declared, 1)
    for field in fields + leaves:
        field.owner = cls
    # It has no instances yet, and will have no subclasses, so the bytes can follow the header.
    slots_of(cls).tp_basicsize = sizeof(PyObject) + cls.itemsize
    slots_of(cls).tp_flags &= ~Py_TPFLAGS_BASETYPE
    slots_of(cls).tp_vectorcall = <vectorcallfunc>construct_struct
    cls.value_kind = KIND_STRUCT
    return cls


cdef object checked_default(ValueType field_type, object default):
    """Checks a default now, rather than at some later call."""
    if default is NO_DEFAULT:
        return default
    if field_type.value_kind != KIND_STRUCT:
        return field_type(default)
    check_struct(field_type, default)
    return default
