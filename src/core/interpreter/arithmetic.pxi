# The helpers of the operations on typed registers. Each has Python's meaning, within the range of its type.
#
# Narrower types are computed in 64 bits, and then checked by `narrow_int`, `wrap_int` or `narrow_float32`.

from libc.math cimport INFINITY, fabs, floor, isfinite, pow as c_pow


cdef int raise_overflow(str type_name, object left, str symbol, object right) except -1:
    raise OverflowError(f"{left} {symbol} {right} is out of range for {type_name}")


cdef inline int check_divisor(bint is_zero) except -1:
    if is_zero:
        raise ZeroDivisionError("division by zero")
    return 0


cdef inline int check_shift(int64_t count) except -1:
    if count < 0:
        raise ValueError("negative shift count")
    return 0


cdef inline int64_t floor_quotient(int64_t left, int64_t right) noexcept:
    if <uint64_t>(left | right) >> 32 == 0:
        return <uint32_t>left // <uint32_t>right  # on many processors, several times as fast
    return left // right - (left % right != 0 and left ^ right < 0)


cdef inline int64_t floor_remainder(int64_t left, int64_t right) noexcept:
    if <uint64_t>(left | right) >> 32 == 0:
        return <uint32_t>left % <uint32_t>right
    cdef int64_t remainder = left % right
    return remainder + right if remainder != 0 and left ^ right < 0 else remainder


cdef inline bint shift_overflows(int64_t number, int64_t count, int64_t* out) noexcept:
    out[0] = <int64_t>(<uint64_t>number << count) if count < 64 else 0
    return out[0] >> min(count, 63) != number


cdef int add_int(Scalar* out, Scalar left, Scalar right) except -1:
    return raise_overflow("int64", left.i, "+", right.i) if fs_add_overflows(left.i, right.i, &out.i) else 0


cdef int sub_int(Scalar* out, Scalar left, Scalar right) except -1:
    return raise_overflow("int64", left.i, "-", right.i) if fs_sub_overflows(left.i, right.i, &out.i) else 0


cdef int mul_int(Scalar* out, Scalar left, Scalar right) except -1:
    return raise_overflow("int64", left.i, "*", right.i) if fs_mul_overflows(left.i, right.i, &out.i) else 0


cdef int floordiv_int(Scalar* out, Scalar left, Scalar right) except -1:
    check_divisor(right.i == 0)
    if left.i == INT64_MIN and right.i == -1:
        raise_overflow("int64", left.i, "//", right.i)
    out.i = floor_quotient(left.i, right.i)
    return 0


cdef int mod_int(Scalar* out, Scalar left, Scalar right) except -1:
    check_divisor(right.i == 0)
    out.i = 0 if right.i == -1 else floor_remainder(left.i, right.i)
    return 0


cdef int lshift_int(Scalar* out, Scalar left, Scalar right) except -1:
    check_shift(right.i)
    return raise_overflow("int64", left.i, "<<", right.i) if shift_overflows(left.i, right.i, &out.i) else 0


cdef int rshift_int(Scalar* out, Scalar left, Scalar right) except -1:
    check_shift(right.i)
    out.i = left.i >> min(right.i, 63)
    return 0


cdef int wrapping_lshift_int(Scalar* out, Scalar left, Scalar right) except -1:
    check_shift(right.i)
    return wrapping_lshift_uint(out, left, right)


cdef int abs_int(Scalar* out, Scalar number, Scalar unused) except -1:
    if number.i == INT64_MIN:
        raise_out_of_range(KIND_INT64, abs(<object>number.i))
    out.i = -number.i if number.i < 0 else number.i
    return 0


cdef int checked_power(ValueKind kind, object base, object exponent, Scalar* out) except -1:
    if exponent < 0:
        raise ValueError("an integer type cannot be raised to a negative power")
    if exponent > 64 and abs(base) > 1:
        raise_overflow(scalar_name(kind), base, "**", exponent)
    return unbox_scalar(kind, base ** exponent, out)


cdef int pow_int(Scalar* out, Scalar base, Scalar exponent) except -1:
    return checked_power(KIND_INT64, base.i, exponent.i, out)


cdef int add_uint(Scalar* out, Scalar left, Scalar right) except -1:
    out.u = left.u + right.u
    return raise_overflow("uint64", left.u, "+", right.u) if out.u < left.u else 0


cdef int sub_uint(Scalar* out, Scalar left, Scalar right) except -1:
    out.u = left.u - right.u
    return raise_overflow("uint64", left.u, "-", right.u) if left.u < right.u else 0


cdef int mul_uint(Scalar* out, Scalar left, Scalar right) except -1:
    out.u = left.u * right.u
    return raise_overflow("uint64", left.u, "*", right.u) if left.u and out.u // left.u != right.u else 0


cdef int floordiv_uint(Scalar* out, Scalar left, Scalar right) except -1:
    check_divisor(right.u == 0)
    out.u = left.u // right.u
    return 0


cdef int mod_uint(Scalar* out, Scalar left, Scalar right) except -1:
    check_divisor(right.u == 0)
    out.u = left.u % right.u
    return 0


cdef int lshift_uint(Scalar* out, Scalar left, Scalar right) except -1:
    wrapping_lshift_uint(out, left, right)
    return raise_overflow("uint64", left.u, "<<", right.u) if out.u >> min(right.u, 63U) != left.u else 0


cdef int rshift_uint(Scalar* out, Scalar left, Scalar right) except -1:
    out.u = left.u >> right.u if right.u < 64 else 0
    return 0


cdef int wrapping_lshift_uint(Scalar* out, Scalar left, Scalar right) except -1:
    out.u = left.u << right.u if right.u < 64 else 0
    return 0


cdef int pow_uint(Scalar* out, Scalar base, Scalar exponent) except -1:
    return checked_power(KIND_UINT64, base.u, exponent.u, out)


cdef int truediv_float(Scalar* out, Scalar left, Scalar right) except -1:
    check_divisor(right.f == 0)
    out.f = left.f / right.f
    return 0


cdef int floordiv_float(Scalar* out, Scalar left, Scalar right) except -1:
    out.f = <object>left.f // <object>right.f
    return 0


cdef int mod_float(Scalar* out, Scalar left, Scalar right) except -1:
    out.f = <object>left.f % <object>right.f
    return 0


cdef int pow_float(Scalar* out, Scalar base, Scalar exponent) except -1:
    out.f = c_pow(base.f, exponent.f)
    if isfinite(out.f):
        return 0
    if -INFINITY < base.f < 0 and isfinite(exponent.f) and floor(exponent.f) != exponent.f:
        raise ValueError("a negative float cannot be raised to a fractional power")
    out.f = <object>base.f ** <object>exponent.f
    return 0


cdef int abs_float(Scalar* out, Scalar number, Scalar unused) except -1:
    out.f = fabs(number.f)
    return 0


cdef int neg_float(Scalar* out, Scalar number, Scalar unused) except -1:
    out.f = -number.f
    return 0


cdef int narrow_int(Scalar* out, Scalar number, Scalar kind) except -1:
    out.i = number.i
    return 0 if integer_fits(<ValueKind>kind.i, number.i) else raise_out_of_range(<ValueKind>kind.i, number.i)


cdef int narrow_uint(Scalar* out, Scalar number, Scalar kind) except -1:
    out.u = number.u
    return 0 if number.u <= SCALAR_TRAITS[kind.i].most else raise_out_of_range(<ValueKind>kind.i, number.u)


cdef int wrap_int(Scalar* out, Scalar number, Scalar kind) except -1:
    out[0] = wrap_integer(<ValueKind>kind.i, number.u)
    return 0


cdef int narrow_float32(Scalar* out, Scalar number, Scalar unused) except -1:
    return 0 if narrow_float(KIND_FLOAT32, number.f, out) else raise_out_of_range(KIND_FLOAT32, number.f)


cdef int uint_to_float(Scalar* out, Scalar number, Scalar unused) except -1:
    out.f = <double>number.u
    return 0


cdef int float_to_int(Scalar* out, Scalar number, Scalar kind) except -1:
    if fabs(number.f) < 9e18:
        number.i = <int64_t>number.f
        return narrow_int(out, number, kind)
    return unbox_scalar(<ValueKind>kind.i, int(<object>number.f), out)


cdef Instruction* do_box(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish_with(frame, pc, box_scalar(<ValueKind>pc.c, scalar_at(frame, pc.b)[0]))


cdef Instruction* do_unbox(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    return finish_unboxed(frame, pc, <ValueKind>pc.c, <object>object_at(frame, pc.b))


cdef Instruction* finish_unboxed(Frame* frame, Instruction* pc, ValueKind kind, object result) except NULL:
    cdef Scalar value
    unbox_scalar(kind, result, &value)
    drop_operands(frame, pc)
    scalar_at(frame, pc.a)[0] = value
    return pc + 1
