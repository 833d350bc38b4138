# What an object register holds: one word, told apart by its two low bits.
#
#   00  a pointer to an object
#   01  an int of up to 62 bits that has no box yet
#   10  a float that has no box yet: zero, infinite, NaN, or of a magnitude from 2**-127 to 2**129
#   11  nothing
#
# Only a computed number is unboxed; a loaded one keeps its box. An unboxed number is never in two registers: whoever
# copies it first boxes it in place. So it has one identity, however late that is made.

ctypedef uint64_t Word

cdef enum:
    TAG_BITS = 3
    TAG_INT = 1
    TAG_FLOAT = 2
    UNSET = 3

cdef extern from *:
    # Added to a double of those magnitudes, this turns the second and third bits of its exponent into TAG_FLOAT.
    const Word FLOAT_BIAS "(UINT64_C(5) << 59)"


cdef inline bint is_pointer(Word word) noexcept:
    return not word & TAG_BITS


cdef inline PyObject* pointer_in(Word word) noexcept:
    return <PyObject*><uintptr_t>word


cdef inline Word word_of(PyObject* obj) noexcept:
    return <Word><uintptr_t>obj


cdef inline bint tag_int(int64_t number, Word* word) noexcept:
    word[0] = <Word>number << 2 | TAG_INT
    return <int64_t>word[0] >> 2 == number


cdef inline bint tag_float(double number, Word* word) noexcept:
    cdef Scalar bits
    bits.f = number
    bits.u += FLOAT_BIAS
    word[0] = bits.u << 4 | bits.u >> 60
    return word[0] & TAG_BITS == TAG_FLOAT


cdef inline bint read_int(Word word, int64_t* number) noexcept:
    """Whether `word` is an exact int of at most 62 bits, boxed or not."""
    if likely(word & TAG_BITS == TAG_INT):
        number[0] = <int64_t>word >> 2
        return True
    cdef size_t index
    if is_pointer(word) and likely(fs_read_small_index(pointer_in(word), &index)):
        number[0] = index
        return True
    return is_pointer(word) and fs_read_small_int(pointer_in(word), number)


cdef inline bint read_float(Word word, double* number) noexcept:
    """Whether `word` is an exact float, boxed or not."""
    cdef Scalar bits
    if word & TAG_BITS == TAG_FLOAT:
        bits.u = (word >> 4 | word << 60) - FLOAT_BIAS
        number[0] = bits.f
        return True
    if is_pointer(word) and is_exact_float(pointer_in(word)):
        number[0] = float_value(pointer_in(word))
        return True
    return False


cdef inline PyObject* object_from(Word word) noexcept:
    """Turns an owned word that is set into a new reference. NULL when memory runs out."""
    cdef double number = 0
    if is_pointer(word):
        return pointer_in(word)
    if word & TAG_BITS == TAG_INT:
        return fs_new_int(<int64_t>word >> 2)
    read_float(word, &number)
    return new_float(number)


cdef inline bint is_shared_int(Word word) noexcept:
    """Whether this is an unboxed int that CPython keeps one box of, so that a copy needs none."""
    return word & TAG_BITS == TAG_INT and word + (5 << 2) <= (261 << 2 | TAG_INT)


cdef inline void put_word(Word* register, Word word) noexcept:
    """Steals `word`. The old value goes last, because its finalizer may look at the frame."""
    cdef Word old = register[0]
    register[0] = word
    if is_pointer(old):
        decref(pointer_in(old))


cdef inline void drop_word(Word* register) noexcept:
    """Releases a temporary. An unboxed number may stay, since nothing reads the register before it is written."""
    if is_pointer(register[0]):
        put_word(register, UNSET)


cdef inline int plain_truth(Word word) noexcept:
    """1 or 0 for a bool, None or an unboxed int, and -1 for anything else."""
    if word == word_of(TRUE_OBJECT):
        return 1
    if word == word_of(FALSE_OBJECT) or word == word_of(NONE_OBJECT):
        return 0
    return word != TAG_INT if word & TAG_BITS == TAG_INT else -1
