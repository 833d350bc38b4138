# Scalars in their three forms: a Python object, a widened word in a register, and packed bytes in storage.
#
#   object ──unbox_scalar──→ Scalar ──store_scalar──→ bytes
#   object ←──box_scalar──── Scalar ←──load_scalar─── bytes

from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_AsDouble, PyFloat_CheckExact
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.number cimport PyIndex_Check, PyNumber_Index
from libc.math cimport isinf
from libc.stdint cimport (
    INT8_MAX, INT8_MIN, INT16_MAX, INT16_MIN, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN,
    UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX, int8_t, int16_t, int32_t,
)
from libc.string cimport strcmp

cdef extern from "Python.h":
    PyObject* Py_False
    PyObject* new_unsigned_box "PyLong_FromUnsignedLongLong"(unsigned long long)

# How a type is stored. The C API publishes these numbers.
cdef enum ValueKind:
    KIND_REFERENCE
    KIND_INT8
    KIND_INT16
    KIND_INT32
    KIND_INT64
    KIND_UINT8
    KIND_UINT16
    KIND_UINT32
    KIND_UINT64
    KIND_FLOAT32
    KIND_FLOAT64
    KIND_BOOLEAN
    KIND_STRUCT

cdef union Scalar:
    int64_t i      # a signed integer, or a boolean as 0 or 1
    uint64_t u     # an unsigned integer
    double f       # a float64, or a float32 after rounding
    void* pointer  # in an unboxed call, an object or the bytes of a struct

cdef struct ScalarTraits:
    const char* name
    char code    # in the struct module
    char family  # as NumPy's dtype.kind
    uint8_t size
    int64_t least
    uint64_t most

fs_find_cached_ints()

cdef ScalarTraits[12] SCALAR_TRAITS
SCALAR_TRAITS[<int>KIND_INT8] = ScalarTraits(b"int8", c'b', c'i', 1, INT8_MIN, INT8_MAX)
SCALAR_TRAITS[<int>KIND_INT16] = ScalarTraits(b"int16", c'h', c'i', 2, INT16_MIN, INT16_MAX)
SCALAR_TRAITS[<int>KIND_INT32] = ScalarTraits(b"int32", c'i', c'i', 4, INT32_MIN, INT32_MAX)
SCALAR_TRAITS[<int>KIND_INT64] = ScalarTraits(b"int64", c'q', c'i', 8, INT64_MIN, INT64_MAX)
SCALAR_TRAITS[<int>KIND_UINT8] = ScalarTraits(b"uint8", c'B', c'u', 1, 0, UINT8_MAX)
SCALAR_TRAITS[<int>KIND_UINT16] = ScalarTraits(b"uint16", c'H', c'u', 2, 0, UINT16_MAX)
SCALAR_TRAITS[<int>KIND_UINT32] = ScalarTraits(b"uint32", c'I', c'u', 4, 0, UINT32_MAX)
SCALAR_TRAITS[<int>KIND_UINT64] = ScalarTraits(b"uint64", c'Q', c'u', 8, 0, UINT64_MAX)
SCALAR_TRAITS[<int>KIND_FLOAT32] = ScalarTraits(b"float32", c'f', c'f', 4, 0, 0)
SCALAR_TRAITS[<int>KIND_FLOAT64] = ScalarTraits(b"float64", c'd', c'f', 8, 0, 0)
SCALAR_TRAITS[<int>KIND_BOOLEAN] = ScalarTraits(b"boolean", c'?', c'b', 1, 0, 1)


cdef inline bint is_integer_kind(ValueKind kind) noexcept:
    return KIND_INT8 <= kind <= KIND_UINT64


cdef inline bint is_float_kind(ValueKind kind) noexcept:
    return kind == KIND_FLOAT32 or kind == KIND_FLOAT64


cdef inline bint integer_fits(ValueKind kind, int64_t number) noexcept:
    if kind == KIND_UINT64:
        return number >= 0
    return SCALAR_TRAITS[<int>kind].least <= number <= <int64_t>SCALAR_TRAITS[<int>kind].most


cdef inline bint narrow_float(ValueKind kind, double number, Scalar* out) noexcept:
    """Rounds `number` to a float kind. False when a finite number would become infinite."""
    if kind == KIND_FLOAT64:
        out.f = number
        return True
    out.f = <float>number
    return not isinf(out.f) or isinf(number)


cdef inline Scalar wrap_integer(ValueKind kind, uint64_t bits) noexcept:
    """The low bits of `bits`, as a value of an integer kind."""
    cdef Scalar value
    cdef int spare = 64 - 8 * SCALAR_TRAITS[<int>kind].size
    value.u = bits << spare
    if kind <= KIND_INT64:
        value.i >>= spare
    else:
        value.u >>= spare
    return value


cdef inline bint unbox_plain_scalar(ValueKind kind, PyObject* obj, Scalar* out) noexcept:
    """The common cases of unbox_scalar. Runs no Python code; False, with no error, means that it cannot tell."""
    if is_integer_kind(kind):
        return fs_read_small_int(obj, &out.i) and integer_fits(kind, out.i)
    if kind == KIND_BOOLEAN:
        out.i = obj == Py_True
        return out.i or obj == Py_False
    if PyFloat_CheckExact(<object>obj):
        return narrow_float(kind, PyFloat_AS_DOUBLE(<object>obj), out)
    return fs_read_small_int(obj, &out.i) and narrow_float(kind, <double>out.i, out)


cdef inline int unbox_scalar(ValueKind kind, object obj, Scalar* out) except -1:
    """Raises TypeError or OverflowError when `obj` is no value of `kind`. May run __index__ or __float__."""
    if likely(unbox_plain_scalar(kind, <PyObject*>obj, out)):
        return 0
    if is_integer_kind(kind):
        return unbox_any_integer(kind, obj, out)
    if kind == KIND_BOOLEAN:
        return unbox_any_boolean(obj, out)
    return unbox_any_float(kind, obj, out)


cdef int unbox_any_integer(ValueKind kind, object obj, Scalar* out) except -1:
    cdef int overflow
    if not PyIndex_Check(obj):
        raise_not_scalar(kind, "an integer", obj)
    number = PyNumber_Index(obj)
    out.i = PyLong_AsLongLongAndOverflow(number, &overflow)
    if not overflow and integer_fits(kind, out.i):
        return 0
    if overflow > 0 and kind == KIND_UINT64 and number.bit_length() == 64:
        out.u = number
        return 0
    return raise_out_of_range(kind, number)


cdef int unbox_any_float(ValueKind kind, object obj, Scalar* out) except -1:
    if not PyIndex_Check(obj) and not hasattr(type(obj), "__float__"):
        raise_not_scalar(kind, "a real number", obj)
    cdef double number = PyFloat_AsDouble(obj)
    return 0 if narrow_float(kind, number, out) else raise_out_of_range(kind, number)


cdef int unbox_any_boolean(object obj, Scalar* out) except -1:
    cdef const char* class_name = type_of(<PyObject*>obj).tp_name
    if strcmp(class_name, b"numpy.bool") != 0 and strcmp(class_name, b"numpy.bool_") != 0:
        raise_not_scalar(KIND_BOOLEAN, "True or False", obj)
    out.i = bool(obj)
    return 0


cdef str scalar_name(ValueKind kind):
    return SCALAR_TRAITS[<int>kind].name.decode("ascii")


cdef int raise_not_scalar(ValueKind kind, str wanted, object obj) except -1:
    raise TypeError(f"{scalar_name(kind)} takes {wanted}, not {type(obj).__qualname__!r}")


cdef int raise_out_of_range(ValueKind kind, object number) except -1:
    cdef ScalarTraits* traits = &SCALAR_TRAITS[<int>kind]
    if is_float_kind(kind):
        raise OverflowError(f"{number!r} is out of range for {scalar_name(kind)}")
    # CPython refuses to print an integer of thousands of digits.
    shown = number if number.bit_length() <= 128 else f"an integer of {number.bit_length()} bits"
    raise OverflowError(f"{shown} is out of range for {scalar_name(kind)} ({traits.least} to {traits.most})")


cdef inline PyObject* new_scalar_box(ValueKind kind, Scalar value) noexcept:
    """box_scalar for a slot, which can leave by a jump to CPython. NULL means an error."""
    if kind < KIND_UINT64:
        return fs_new_int(value.i)
    if kind == KIND_UINT64:
        return new_unsigned_box(value.u)
    if kind == KIND_BOOLEAN:
        return new_ref(Py_True if value.i else Py_False)
    return new_float(value.f)


cdef inline object box_scalar(ValueKind kind, Scalar value):
    return take_over(new_scalar_box(kind, value))


cdef inline Scalar load_scalar(ValueKind kind, const char* place) noexcept:
    cdef Scalar value
    if kind == KIND_INT8:
        value.i = (<const int8_t*>place)[0]
    elif kind == KIND_INT16:
        value.i = (<const int16_t*>place)[0]
    elif kind == KIND_INT32:
        value.i = (<const int32_t*>place)[0]
    elif kind == KIND_UINT8:
        value.u = (<const uint8_t*>place)[0]
    elif kind == KIND_UINT16:
        value.u = (<const uint16_t*>place)[0]
    elif kind == KIND_UINT32:
        value.u = (<const uint32_t*>place)[0]
    elif kind == KIND_FLOAT32:
        value.f = (<const float*>place)[0]
    elif kind == KIND_FLOAT64:
        value.f = (<const double*>place)[0]
    elif kind == KIND_BOOLEAN:
        # A foreign buffer may hold any byte.
        value.i = place[0] != 0
    else:
        value.i = (<const int64_t*>place)[0]
    return value


cdef inline void store_scalar(ValueKind kind, char* place, Scalar value) noexcept:
    if kind == KIND_INT8 or kind == KIND_UINT8 or kind == KIND_BOOLEAN:
        (<uint8_t*>place)[0] = <uint8_t>value.u
    elif kind == KIND_INT16 or kind == KIND_UINT16:
        (<uint16_t*>place)[0] = <uint16_t>value.u
    elif kind == KIND_INT32 or kind == KIND_UINT32:
        (<uint32_t*>place)[0] = <uint32_t>value.u
    elif kind == KIND_FLOAT32:
        (<float*>place)[0] = <float>value.f
    elif kind == KIND_FLOAT64:
        (<double*>place)[0] = value.f
    else:
        (<uint64_t*>place)[0] = value.u
