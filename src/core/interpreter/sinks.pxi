# A compiled generator that is given to `list`, `sum` or their kin.
#
# Such a built-in runs no other code between two plain items. So the generator pours them into a sink, and goes on
# without being suspended. At the first item that the sink cannot take, the built-in itself does the rest.

cdef extern from "Python.h":
    int add_or_fail "PySet_Add"(PyObject*, PyObject*)

cdef enum SinkKind:
    NO_SINK, SINK_LIST, SINK_SET, SINK_SUM, SINK_ANY, SINK_ALL

cdef struct Sink "Sink":
    SinkKind kind
    PyObject* items
    int64_t total

# Those that begin by making a list of all the items, and then the others in the order of their kinds.
cdef tuple CONSUMERS = (list, tuple, sorted, str.join, set, sum, any, all)


cdef inline SinkKind sink_for(PyObject* function, Arguments args, Py_ssize_t count) noexcept:
    cdef int index, last_of_lists = tuple_size(<PyObject*>CONSUMERS) - <int>SINK_ALL
    if count == 0 or likely(type_of(args[count - 1]) != <PyTypeObject*>CompiledGenerator) or limited_threads:
        return NO_SINK
    for index in range(tuple_size(<PyObject*>CONSUMERS)):
        if tuple_item(<PyObject*>CONSUMERS, index) == function:
            if count == 2 and is_exact_str(args[0]) if index == last_of_lists else count == 1:
                return <SinkKind>(SINK_LIST + max(index - last_of_lists, 0))
    return NO_SINK


cdef bint pour "fs_pour"(Sink* sink, PyObject* item) noexcept:
    """Steals the item if it takes it. This runs no other code, and leaves no error."""
    cdef int64_t number
    cdef bint is_taken
    if sink.kind == SINK_LIST:
        is_taken = append_raw(sink.items, item) == 0
    elif sink.kind == SINK_SET:
        is_taken = is_atom(item) and add_or_fail(sink.items, item) == 0
    elif sink.kind == SINK_SUM:
        # Past a C long, `sum` goes over to a general loop, and no longer adds floats with its extra precision.
        is_taken = fs_read_small_int(item, &number) and not fs_add_overflows(sink.total, number, &number)
        is_taken = is_taken and <long>number == number
        if is_taken:
            sink.total = number
    else:
        is_taken = item == (FALSE_OBJECT if sink.kind == SINK_ANY else TRUE_OBJECT)
    if likely(is_taken):
        decref(item)
    else:
        clear_error()
    return is_taken


@cython.callspec("Py_NO_INLINE")
cdef object consume(int kind, object function, Arguments args, Py_ssize_t count):
    """The same as the call."""
    items = [] if kind == SINK_LIST else set() if kind == SINK_SET else None
    generator = <object>args[count - 1]
    cdef Sink sink = Sink(<SinkKind>kind, <PyObject*>items, 0)
    cdef Occasion occasion = Occasion(NULL, NULL, &sink, False)
    cdef bint finished
    item = take_over(resume_frame(<PyObject*>generator, NONE_OBJECT, NULL, &occasion, &finished))
    cdef Remainder rest = None
    if not finished:
        rest = Remainder.__new__(Remainder)
        rest.first, rest.generator = item, generator
    item = None
    if kind == SINK_ANY or kind == SINK_ALL:
        return kind == SINK_ALL if finished else function(rest)
    if kind == SINK_SUM:
        return sink.total if finished else function(rest, sink.total)
    if not finished:
        (items.update if kind == SINK_SET else items.extend)(rest)
    if kind == SINK_SET or function is list:
        return items
    return function(items) if count == 1 else function(<object>args[0], items)


@cython.final
@cython.internal
cdef class Remainder:
    """The item that a sink refused, and those after it."""

    cdef object first
    cdef object generator

    def __iter__(self) -> object:
        return self

    def __next__(self) -> object:
        item, self.first = self.first, NO_VALUE
        return next(self.generator) if item is NO_VALUE else item
