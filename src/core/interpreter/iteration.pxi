# Advancing an iterator. Those of lists, tuples and ranges are read in place, and a range's numbers stay unboxed.

cdef extern from "Python.h":
    PyTypeObject PyListIter_Type, PyTupleIter_Type, PyRangeIter_Type


cdef void learn_iterator(Frame* frame, Instruction* pc) noexcept:
    cdef Word iterator = word_at(frame, pc.c)[0]
    if not is_pointer(iterator) or pc.handler != DO_HELPER:
        return
    pc.handler = DO_ADVANCE
    if not layouts_are_known:
        return
    held_class = type(<object>pointer_in(iterator))
    cdef Memo memo = new_memo(<PyTypeObject*>held_class, 0)
    memo.kind = MEMO_ITERATOR
    remember(place_of(frame), pc, memo, <PyObject*>held_class)
    pc.outcomes = not pc.consumes


cdef inline bint advance_in_place(Frame* frame, Instruction* pc) noexcept:
    """False, with no effect, at the end or for another kind of iterator."""
    cdef PyObject* iterator = object_in(frame, pc.c)
    cdef PyObject* item
    cdef int64_t number
    cdef Word word
    if unlikely(not is_pointer(word_of(iterator))):
        return False
    if type_of(iterator) == &PyRangeIter_Type:
        if unlikely(not fs_peek_number(iterator, &number) or not tag_int(number, &word)):
            return False
        fs_skip_number(iterator)
    elif type_of(iterator) == &PyListIter_Type or type_of(iterator) == &PyTupleIter_Type:
        item = fs_next_item(iterator, type_of(iterator) == &PyListIter_Type)
        if unlikely(item == NULL):
            return False
        word = word_of(new_ref(item))
    else:
        return False
    put_word(word_at(frame, pc.b), word)
    return True


cdef inline UnaryHelper next_slot(Word word) noexcept:
    return class_slots(type_of(pointer_in(word))).tp_iternext if is_pointer(word) else NULL


cdef Instruction* do_advance(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    cdef PyObject* iterator = object_at(frame, pc.c)
    if next_slot(word_of(iterator)) == NULL:
        raise TypeError(f"{type(<object>iterator).__qualname__!r} object is not an iterator")
    return advance_iterator(frame, pc)


cdef inline Instruction* advance_iterator(Frame* frame, Instruction* pc) noexcept:
    cdef Word iterator = word_at(frame, pc.c)[0]
    show_frame(frame)
    cdef PyObject* item = next_slot(iterator)(pointer_in(iterator))
    if unlikely(item == NULL) and pending_error() != NULL:
        if not error_matches(<PyObject*>StopIteration):
            return NULL
        clear_error()
    drop_pair(frame, pc)
    if unlikely(item == NULL):
        return jump_target(pc)
    put_word(word_at(frame, pc.b), word_of(item))
    return pc + 1
