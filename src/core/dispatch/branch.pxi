# Targets that choose between overloads by value, once a rule's guard has settled the classes.

from cpython.exc cimport PyErr_Clear, PyErr_ExceptionMatches

cdef enum:
    VERDICTS_IN_A_WORD = 32


@cython.internal
@cython.no_gc_clear
@cython.trashcan(True)
cdef class Fork(Vectorcallable):
    """Goes on to `arms[outcome]`. For an outcome not seen before, `grow(outcome, arguments)` returns the target."""
    cdef readonly dict arms
    cdef object grow

    def __repr__(self):
        return f"<a choice by value, with {len(self.arms or ())} known outcomes>"


cdef inline tuple tuple_of_arguments(Arguments args, size_t nargsf, PyObject* kwnames):
    return tuple_of(args, count_arguments(PyVectorcall_NARGS(nargsf), kwnames))


cdef inline PyObject* take_arm(Fork fork, object outcome, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    check_stack()
    target = fork.arms.get(outcome)
    if target is None:
        try:
            target = fork.grow(outcome, tuple_of_arguments(args, nargsf, kwnames))
        except BaseException as error:
            raise without_our_frames(error)
    return fs_call(<PyObject*>target, args, nargsf, kwnames)


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class Switch(Fork):
    """The outcome is the argument at `position` if it is among `literals`, and otherwise None."""
    cdef Py_ssize_t position
    cdef frozenset literals

    def __cinit__(self, Py_ssize_t position, frozenset literals not None, grow):
        self.vectorcall = <vectorcallfunc>call_switch
        self.position, self.literals, self.arms, self.grow = position, literals, {}, grow


cdef PyObject* call_switch(Switch self, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    value = argument_at(self.position, args, nargsf, kwnames)
    target = self.arms.get(value)
    if target is not None and fs_stack_is_surely_fine():
        return fs_call(<PyObject*>target, args, nargsf, kwnames)
    return take_arm(self, value if value in self.literals else None, args, nargsf, kwnames)


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class Branch(Fork):
    """Runs each `(position, matcher)` of `tests`; a position of -1 is the tuple of all arguments.

    The outcome has two bits for each verdict, the first test's lowest.
    """
    cdef tuple tests

    def __cinit__(self, tests, grow):
        self.vectorcall = <vectorcallfunc>call_branch
        self.arms, self.grow = {}, grow
        self.tests = tuple([ArgumentTest(position, matcher) for position, matcher in tests])


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class ArgumentTest:
    cdef Py_ssize_t position
    cdef Matcher matcher

    def __cinit__(self, Py_ssize_t position, Matcher matcher not None):
        self.position, self.matcher = position, matcher


cdef PyObject* call_branch(Branch self, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    cdef ArgumentTest test
    cdef uint64_t word = 0
    cdef Py_ssize_t first = 0, i  # `word` has the verdicts from the `first`.
    outcome = 0
    for i in range(len(self.tests)):
        if unlikely(i - first == VERDICTS_IN_A_WORD):
            if word:
                outcome |= <object>word << 2 * first
            first, word = i, 0
        test = <ArgumentTest>self.tests[i]
        if test.position == -1:
            value = tuple_of_arguments(args, nargsf, kwnames)
        else:
            value = argument_at(test.position, args, nargsf, kwnames)
        word |= <uint64_t>match(test.matcher, value, None) << 2 * (i - first)
    return take_arm(self, outcome | <object>word << 2 * first if first else word, args, nargsf, kwnames)


make_callable(Switch)
make_callable(Branch)


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class FallThrough(Vectorcallable):
    """Calls `first`, and if that raises `refusal`, calls `rest` with the same arguments."""
    cdef object first, refusal, rest

    def __cinit__(self, first, refusal, rest):
        self.vectorcall = <vectorcallfunc>call_with_fall_through
        self.first, self.refusal, self.rest = first, refusal, rest

    def __repr__(self):
        return getattr(self.first, "__qualname__", None) or repr(self.first)


cdef PyObject* call_with_fall_through(FallThrough self, Arguments args, size_t nargsf, PyObject* kwnames) except NULL:
    check_stack()
    cdef PyObject* result = fs_call(<PyObject*>self.first, args, nargsf, kwnames)
    if result != NULL or not PyErr_ExceptionMatches(self.refusal):
        return result
    PyErr_Clear()
    return fs_call(<PyObject*>self.rest, args, nargsf, kwnames)


make_callable(FallThrough)
