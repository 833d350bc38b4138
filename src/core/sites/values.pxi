# Equality as guards mean it: the same exact class, then equal, down through tuples. -0.0 is not 0.0.

from cpython.complex cimport PyComplex_Check
from cpython.object cimport Py_EQ, PyObject_Hash, PyObject_RichCompareBool
from cpython.tuple cimport PyTuple_Check
from libc.string cimport memcmp, memcpy

cdef extern from "Python.h":
    ClassSlots PyBaseObject_Type, PyBytes_Type, PyFloat_Type, PyLong_Type, PyTuple_Type, PyUnicode_Type
    ctypedef struct ComplexLayout "PyComplexObject":
        char cval
    PyObject* Py_True
    bint is_str "PyUnicode_Check"(PyObject*)
    bint is_int "PyLong_Check"(PyObject*)
    bint is_float "PyFloat_Check"(PyObject*)
    bint is_bytes "PyBytes_Check"(PyObject*)


cdef inline uint64_t mix(uint64_t seed, uint64_t part) noexcept:
    """Tables use the low bits, so the well-mixed high half of the product is rotated there."""
    cdef uint64_t product = (seed ^ part) * 0x9E3779B97F4A7C15ULL
    return (product << 32) | (product >> 32)


cdef inline bint compares_like(PyObject* obj, ClassSlots* base) noexcept:
    return class_slots(type_of(obj)).tp_richcompare == base.tp_richcompare


cdef inline ClassSlots* atom_base(PyObject* obj) noexcept:
    """An atom is a str, int, float or bytes that compares as one, so hashing and comparing it runs no Python code."""
    if compares_like(obj, &PyUnicode_Type) and is_str(obj):
        return &PyUnicode_Type
    if compares_like(obj, &PyLong_Type) and is_int(obj):
        return &PyLong_Type
    if compares_like(obj, &PyFloat_Type) and is_float(obj):
        return &PyFloat_Type
    if compares_like(obj, &PyBytes_Type) and is_bytes(obj):
        return &PyBytes_Type
    return NULL


cdef inline uint64_t float_bits(PyObject* number) noexcept:
    cdef uint64_t bits = 0
    memcpy(&bits, &(<FloatObject*>number).ob_fval, sizeof(bits))
    return bits


cdef inline uint64_t hash_atom(PyObject* atom, ClassSlots* base) noexcept:
    if base == &PyFloat_Type:
        # Round numbers differ only in their high bits, which a multiplication would push out.
        return float_bits(atom) ^ (float_bits(atom) >> 32)
    return <uint64_t>base.tp_hash(atom)


cdef inline bint equals_atom(PyObject* obj, PyObject* atom) noexcept:
    if obj == atom:
        return True
    cdef ClassSlots* base = atom_base(obj)
    if base != atom_base(atom):
        return False
    if base == &PyFloat_Type:
        return float_bits(obj) == float_bits(atom)
    cdef PyObject* verdict = base.tp_richcompare(obj, atom, Py_EQ)
    decref(verdict)
    return verdict == Py_True


cdef enum PatternKind:
    PATTERN_IDENTITY
    PATTERN_ATOM
    PATTERN_TUPLE
    PATTERN_CUSTOM


cdef PatternKind kind_of_value(object value) except *:
    check_stack()
    if atom_base(<PyObject*>value) != NULL:
        return PATTERN_ATOM
    if value is None or compares_like(<PyObject*>value, &PyBaseObject_Type):
        return PATTERN_IDENTITY
    if compares_like(<PyObject*>value, &PyTuple_Type) and PyTuple_Check(value):
        return PATTERN_TUPLE
    return PATTERN_CUSTOM


cdef int mix_value(uint64_t* seed, object value) except -1:
    cdef PatternKind kind = kind_of_value(value)
    cdef Py_ssize_t i
    if kind == PATTERN_ATOM:
        seed[0] = mix(seed[0], hash_atom(<PyObject*>value, atom_base(<PyObject*>value)))
    elif kind == PATTERN_IDENTITY:
        seed[0] = mix(seed[0], <uintptr_t><PyObject*>value)
    elif kind == PATTERN_TUPLE:
        seed[0] = mix(seed[0], tuple_size(<PyObject*>value))
        for i in range(tuple_size(<PyObject*>value)):
            mix_value(seed, <object>tuple_item(<PyObject*>value, i))
    else:
        seed[0] = mix(seed[0], <uint64_t>PyObject_Hash(value))
    return 0


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class ValuePattern:
    """A value to compare with. Of the user's objects, it keeps alive only those with an `__eq__` of their own."""
    cdef PatternKind kind
    cdef Identity cls
    cdef object value
    cdef str zero  # How a number that may be a signed zero prints, as those of NumPy and decimal do.

    def __cinit__(self, value):
        self.kind = kind_of_value(value)
        self.cls = Identity(type(value))
        if self.kind == PATTERN_IDENTITY:
            self.value = Identity(value)
        elif self.kind == PATTERN_TUPLE:
            self.value = tuple([ValuePattern(item) for item in tuple.__iter__(value)])
        elif self.kind == PATTERN_ATOM and is_mutable_class(type(value)):
            # A plain copy, since an enum's member would keep its class alive.
            self.value, = (<object><PyObject*>atom_base(<PyObject*>value)).__getnewargs__(value)
        else:
            if PyObject_Hash(value) == 0 and self.kind == PATTERN_CUSTOM and hasattr(type(value), "__float__"):
                self.zero = repr(value)
            self.value = value

    def __repr__(self):
        return repr(self.value)


cdef bint matches_value(ValuePattern pattern, PyObject* obj) except -1:
    cdef PyObject* value = <PyObject*>pattern.value
    cdef Py_ssize_t i
    if pattern.kind == PATTERN_IDENTITY:
        return is_identical(value, obj)
    if not is_identical(<PyObject*>pattern.cls, <PyObject*>type_of(obj)):
        return False
    if pattern.kind == PATTERN_ATOM:
        return equals_atom(obj, value)
    if pattern.kind == PATTERN_TUPLE:
        if kind_of_value(<object>obj) != PATTERN_TUPLE or tuple_size(obj) != tuple_size(value):
            return False
        for i in range(tuple_size(obj)):
            if not matches_value(<ValuePattern>tuple_item(value, i), tuple_item(obj, i)):
                return False
        return True
    if pattern.zero is not None and repr(<object>obj) != pattern.zero:
        return False
    if PyComplex_Check(<object>obj) and PyComplex_Check(<object>value):
        if memcmp(&(<ComplexLayout*>obj).cval, &(<ComplexLayout*>value).cval, 2 * sizeof(double)):
            return False
    return PyObject_RichCompareBool(<object>obj, <object>value, Py_EQ)
