# ValueType, the class of all value types, and the eleven scalar ones.

from cpython.long cimport PyLong_AsUnsignedLongLongMask


@cython.final
cdef class ValueType(type):
    """The class of `int8` … `boolean` and of every `@struct`: types whose values are stored unboxed."""

    cdef ValueKind value_kind
    cdef readonly Py_ssize_t itemsize
    cdef readonly Py_ssize_t alignment
    cdef bytes struct_format
    cdef bytes buffer_format

    # The rest is for structs.
    cdef tuple own_fields
    cdef tuple own_leaves    # a Field for each scalar, however deeply nested
    cdef uint64_t serial     # in order of declaration
    cdef dict kept_variants  # see keep_variant

    def __init__(cls, *args: object, **kwargs: object) -> None:
        raise TypeError("declare a value type with @fastsite.struct")

    def __repr__(cls) -> str:
        return cls.__qualname__

    @property
    def kind(cls) -> str:
        """As NumPy's `dtype.kind`: "i" signed, "u" unsigned, "f" float, "b" boolean or "V" struct."""
        return chr(SCALAR_TRAITS[<int>cls.value_kind].family) if is_scalar_kind(cls.value_kind) else "V"

    @property
    def format(cls) -> str:
        """The format of one value in the `struct` module."""
        return checked_value_type(cls).struct_format.decode()

    @property
    def dtype(cls) -> object:
        """The NumPy dtype. Until something imports NumPy, it is plain data that `numpy.dtype` accepts."""
        return generics_module("formats").dtype_of(checked_value_type(cls))

    @property
    def fields(cls) -> tuple:
        """The fields of a struct, in order. A scalar has none."""
        return cls.own_fields if cls.value_kind == KIND_STRUCT else ()

    @property
    def leaves(cls) -> tuple:
        """The scalar fields of a struct, however deeply nested, in order."""
        return cls.own_leaves if cls.value_kind == KIND_STRUCT else ()

    @staticmethod
    def from_format(format: str, /) -> ValueType:
        """The value type for a format of the `struct` module or the buffer protocol."""
        return generics_module("formats").from_format(format)

    @staticmethod
    def from_dtype(dtype: object, /) -> ValueType:
        """The value type for a NumPy dtype or scalar class, or for a name such as "int32" or "<f8"."""
        return generics_module("formats").from_dtype(dtype)

    @property
    def min(cls) -> int:
        """The least value of an integer type."""
        return integer_traits(cls, "min").least

    @property
    def max(cls) -> int:
        """The greatest value of an integer type."""
        return integer_traits(cls, "max").most

    def wrap(cls, number: object, /) -> int:
        """The low bits of an integer, as a value of this integer type."""
        integer_traits(cls, "wrap")
        cdef uint64_t bits = PyLong_AsUnsignedLongLongMask(PyNumber_Index(number))
        return box_scalar(cls.value_kind, wrap_integer(cls.value_kind, bits))


follow_recipes(ValueType)


cdef inline bint is_scalar_kind(ValueKind kind) noexcept:
    return KIND_INT8 <= kind <= KIND_BOOLEAN


cdef inline ValueKind kind_of(object any_type) noexcept:
    """KIND_REFERENCE for anything but a value type."""
    return (<ValueType>any_type).value_kind if type(any_type) is ValueType else KIND_REFERENCE


cdef ValueType checked_value_type(ValueType cls):
    # A __set_name__ hook sees a struct before any of the attributes above is set, even to None.
    if cls.value_kind == KIND_REFERENCE:
        raise TypeError(f"{cls!r} has no layout yet")
    return cls


cdef object generics_module(str name):
    """The parts of generics that are written in Python, and loaded on first use."""
    return PyImport_ImportModule(f"fastsite.generics.{name}".encode())


cdef ScalarTraits* integer_traits(ValueType cls, str wanted) except NULL:
    if not is_integer_kind(cls.value_kind):
        raise AttributeError(f"{cls!r} is not an integer type, so it has no {wanted!r}")
    return &SCALAR_TRAITS[<int>cls.value_kind]


def _convert_scalar(ValueType cls not None, value: object = False, /) -> object:
    """Check `value` against this type, and return it as the plain int, float or bool that storage would give back."""
    cdef Scalar scalar
    if not is_scalar_kind(cls.value_kind):
        raise TypeError(f"{cls!r} is not a scalar type")
    unbox_scalar(cls.value_kind, value, &scalar)
    return box_scalar(cls.value_kind, scalar)


cdef ValueType make_scalar_type(ValueKind kind):
    cdef ScalarTraits* traits = &SCALAR_TRAITS[<int>kind]
    namespace = {
        "__module__": "fastsite",
        "__doc__": "A scalar value type. Calling it checks a value, and returns a plain int, float or bool.",
        "__slots__": (),
        "__new__": staticmethod(_convert_scalar),
    }
    cdef ValueType cls = ValueType.__new__(ValueType, scalar_name(kind), (), namespace)
    cls.value_kind = kind
    cls.itemsize = cls.alignment = traits.size
    cls.struct_format = cls.buffer_format = (&traits.code)[:1]
    fs_seal_class(cls)
    return cls


# By kind.
cdef tuple SCALAR_TYPES = (None, *[make_scalar_type(<ValueKind>kind) for kind in range(<int>KIND_INT8, KIND_STRUCT)])
_SCALAR_TYPES = SCALAR_TYPES[1:]
int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64, boolean = _SCALAR_TYPES
