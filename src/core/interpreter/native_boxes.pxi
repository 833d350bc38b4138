# Boxes and frames for machine code, which has no way to fail while it makes one.

cdef Frame* sure_frame(Body* body) noexcept:
    cdef Frame* frame
    while unlikely((frame := bare_frame(body)) == NULL):
        drop_ballast()
    return frame


cdef PyObject* box_int(int64_t number) noexcept:
    cdef PyObject* box
    while unlikely((box := recycled_int(number)) == NULL):
        drop_ballast()
    return box


cdef PyObject* box_float(double number) noexcept:
    cdef PyObject* box
    while unlikely((box := recycled_float(number)) == NULL):
        drop_ballast()
    return box


cdef PyObject* box_word(Word word) noexcept:
    cdef PyObject* box
    while unlikely((box := object_from(word)) == NULL):
        drop_ballast()
    return box


cdef inline Word word_for_int(int64_t number) noexcept:
    cdef Word word
    return word if tag_int(number, &word) else word_of(box_int(number))


cdef inline Word word_for_float(double number) noexcept:
    cdef Word word
    return word if tag_float(number, &word) else word_of(box_float(number))
