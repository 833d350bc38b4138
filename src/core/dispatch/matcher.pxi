# Tests of a value that its class cannot settle: its elements, its attributes, a predicate.

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject_IsSubclass

from _collections_abc import Collection, Iterator


cdef enum Verdict:
    VERDICT_NO
    VERDICT_YES
    VERDICT_UNKNOWN  # It depends on elements that cannot be seen without consuming them.


cdef enum MatchKind:
    MATCH_ANY_OF
    MATCH_ALL_OF
    MATCH_NOMINAL
    MATCH_VIRTUAL
    MATCH_LITERAL
    MATCH_ATTRIBUTE
    MATCH_PREDICATE
    MATCH_VERDICT
    MATCH_EACH
    MATCH_ITEMS
    MATCH_FIXED
    MATCH_RECURSIVE

cdef tuple MATCH_KINDS = (
    "any_of", "all_of", "nominal", "virtual", "literal", "attribute", "predicate", "verdict", "each", "items", "fixed",
    "recursive",
)


@cython.final
@cython.no_gc_clear
@cython.trashcan(True)
cdef class Matcher:
    """Calling it gives 0 for no, 1 for yes and 2 for unknown.

    `Matcher("recursive", [])` stands for a matcher that contains itself; append that one to the list afterwards.
    """
    cdef MatchKind kind
    cdef object subject
    cdef tuple parts

    def __cinit__(self, str kind not None, subject=None, *parts):
        self.kind = <MatchKind><int>MATCH_KINDS.index(kind)
        self.subject, self.parts = ValuePattern(subject) if self.kind == MATCH_LITERAL else subject, parts
        if (
            any(type(part) is not Matcher for part in parts)
            or self.kind == MATCH_NOMINAL and not is_class(<PyObject*>subject)
            or len(parts) < (2 if self.kind == MATCH_ITEMS else self.kind == MATCH_EACH)
        ):
            raise TypeError(f"a {kind!r} matcher cannot be made of {subject!r} and {parts!r}")

    def __call__(self, value, /):
        return <int>match(self, value, None)


cdef inline int match_part(Matcher matcher, Py_ssize_t index, object value, dict met) except -1:
    cdef PyObject* part = tuple_item(<PyObject*>matcher.parts, index)
    cdef MatchKind kind = (<Matcher>part).kind
    if kind == MATCH_NOMINAL and <PyObject*>type_of(<PyObject*>value) == <PyObject*>(<Matcher>part).subject:
        return VERDICT_YES
    return match(<Matcher>part, value, met)


cdef int match(Matcher matcher, object value, dict met) except -1:
    cdef MatchKind kind = matcher.kind
    cdef PyObject* argument = <PyObject*>value
    if kind == MATCH_NOMINAL:
        return is_subtype(type_of(argument), <PyTypeObject*>matcher.subject)
    check_stack()
    if kind == MATCH_PREDICATE:
        return bool(call_object(<PyObject*>matcher.subject, &argument, 1, NULL))
    if kind == MATCH_EACH:
        return match_each(matcher, value, met)
    if kind == MATCH_VIRTUAL:
        return PyObject_IsSubclass(type(value), matcher.subject)
    if kind == MATCH_LITERAL:
        return matches_value(<ValuePattern>matcher.subject, argument)
    if kind == MATCH_ATTRIBUTE:
        return hasattr(value, matcher.subject)
    if kind == MATCH_VERDICT:
        return (VERDICT_NO, VERDICT_YES, VERDICT_UNKNOWN).index(matcher.subject(value))
    if kind == MATCH_ITEMS:
        return match_items(matcher, value, met)
    if kind == MATCH_RECURSIVE:
        return match_recursively(matcher, value, {} if met is None else met)
    return match_parts(matcher, value, met)


cdef int match_parts(Matcher matcher, object value, dict met) except -1:
    cdef Py_ssize_t count = len(matcher.parts), i
    cdef bint is_fixed = matcher.kind == MATCH_FIXED
    cdef int usual = VERDICT_NO if matcher.kind == MATCH_ANY_OF else VERDICT_YES, overall = usual, verdict
    if is_fixed and not (PyTuple_Check(value) and tuple_size(<PyObject*>value) == count):
        return VERDICT_NO
    for i in range(count):
        verdict = match_part(matcher, i, <object>tuple_item(<PyObject*>value, i) if is_fixed else value, met)
        # A later part of all_of, such as a predicate, may rely on the earlier ones.
        if verdict != usual and (verdict != VERDICT_UNKNOWN or matcher.kind == MATCH_ALL_OF):
            return verdict
        if verdict == VERDICT_UNKNOWN:
            overall = verdict
    return overall


cpdef bint can_inspect(object value) except -1:
    """Whether iterating over the value leaves it as it was."""
    cls = type(value)
    if cls is list or cls is tuple or cls is set or cls is frozenset or cls is dict:
        return True
    return issubclass(cls, Collection) and not issubclass(cls, Iterator)


cdef int match_each(Matcher matcher, object value, dict met) except -1:
    cdef int overall = VERDICT_YES, verdict
    cdef size_t seen = 0
    if not can_inspect(value):
        return VERDICT_UNKNOWN
    cdef bint class_decides = (<Matcher>matcher.parts[0]).kind in (MATCH_NOMINAL, MATCH_VIRTUAL)
    passed_class = None
    for element in value:
        seen += 1
        if seen % 65536 == 0:
            PyErr_CheckSignals()
        if <PyObject*>type_of(<PyObject*>element) != <PyObject*>passed_class:
            verdict = match_part(matcher, 0, element, met)
            if verdict == VERDICT_NO:
                return verdict
            overall = max(overall, verdict)
            if class_decides:
                passed_class = type(element)
    return overall


cdef int match_items(Matcher matcher, object mapping, dict met) except -1:
    cdef int overall = VERDICT_YES, verdict
    for key, value in mapping.items():
        verdict = match_part(matcher, 0, key, met)
        if verdict != VERDICT_NO:
            overall = max(overall, verdict)
            verdict = match_part(matcher, 1, value, met)
        if verdict == VERDICT_NO:
            return verdict
        overall = max(overall, verdict)
    return overall


cdef int match_recursively(Matcher matcher, object value, dict met) except -1:
    """A value met again is taken to match, so one that contains itself ends, and one that is shared is read once."""
    cdef Matcher whole = matcher.subject[0]
    cls = type(value)
    if whole is None or cls is int or cls is float or cls is bool or value is None:
        return VERDICT_NO if whole is None else match(whole, value, met)
    # A character is a sequence of itself, but need not be the same object.
    key = (<uintptr_t><PyObject*>matcher, value if cls is str else <uintptr_t><PyObject*>value)
    if key in met:
        return met[key][0]
    cdef Py_ssize_t before = len(met)
    met[key] = (VERDICT_YES, value)
    cdef int verdict = match(whole, value, met)
    if verdict != VERDICT_YES:
        # What matched since may have rested on this one. What failed did so even with its help.
        since = [met.popitem() for _ in range(len(met) - before)]
        met.update([entry for entry in since if entry[1][0] == VERDICT_NO])
        met[key] = (verdict, value)
    return verdict
