# Guards: the description of when a rule holds. bound_rule.pxi turns one into checks that a site runs.

from sys import intern

cdef extern from "Python.h":
    PyObject* python_code_of "PyFunction_GET_CODE"(PyObject*)

# In the order that they are checked. A predicate therefore sees only arguments that passed all the rest.
cdef enum CheckKind:
    CHECK_TYPE
    CHECK_SHAPE
    CHECK_CODE
    CHECK_IDENTITY
    CHECK_NAMES
    CHECK_ASSUMPTION
    CHECK_ABCS
    CHECK_CLASS
    CHECK_ATOM
    CHECK_VALUE
    CHECK_PREDICATE
    CHECK_UNCACHED


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class Term:
    cdef CheckKind kind
    cdef object argument  # A position, a keyword, or None.
    cdef object subject
    cdef tuple members

    def __repr__(self):
        argument = f"args[{self.argument}]" if type(self.argument) is int else self.argument
        members = "" if self.members is None else f" (members={self.members})"
        if self.kind == CHECK_TYPE:
            return f"type({argument}) is {self.subject!r}{members}"
        if self.kind in (CHECK_CLASS, CHECK_IDENTITY):
            return f"{argument} is {self.subject!r}{members}"
        if self.kind == CHECK_SHAPE or self.kind == CHECK_CODE:
            return f"{argument} has {self.subject!r}"
        if self.kind in (CHECK_ATOM, CHECK_VALUE):
            return f"{argument} == {self.subject!r}"
        if self.kind == CHECK_PREDICATE:
            return f"test({getattr(self.subject, '__qualname__', self.subject)})"
        if self.kind == CHECK_ASSUMPTION:
            return repr(self.subject)
        return "no new ABC registration" if self.kind == CHECK_ABCS else "this call alone"


cdef Guard guard_of(CheckKind kind, object argument, object subject, tuple members=None):
    cdef Term term = Term.__new__(Term)
    term.kind, term.argument, term.subject, term.members = kind, argument, subject, members
    return guard_with((term,))


cdef Guard guard_with(tuple terms):
    cdef Guard guard = Guard.__new__(Guard)
    guard.terms = terms
    return guard


cdef inline PyObject* code_of(PyObject* obj) noexcept:
    """Borrowed. NULL for anything but a function."""
    if is_compiled(obj):
        return <PyObject*>(<Function>obj).code
    return python_code_of(obj) if is_function(obj) else NULL


cdef object checked_argument(object argument):
    if type(argument) is not int and not isinstance(argument, str):
        raise TypeError(f"a guard names its argument by position or keyword, not by {argument!r}")
    if type(argument) is int and argument < 0:
        raise ValueError(f"a guard counts positions from 0, so {argument} names no argument")
    return argument


cdef Guard class_guard(CheckKind kind, object argument, object cls, object members):
    if not is_class(<PyObject*>cls):
        raise TypeError(f"a type guard needs a class, not {cls!r}")
    if isinstance(members, str):
        raise TypeError(f"members is a collection of names: write members=({members!r},)")
    names = None if members is None else tuple([intern(name) for name in members])
    cdef Guard guard = guard_of(kind, checked_argument(argument), Identity(cls), names)
    return guard & guard_of(CHECK_NAMES, argument, kind) if names is None and is_mutable_class(cls) else guard


@cython.final
@cython.no_gc_clear
cdef class Guard:
    """When a rule holds. `Guard()` always does, and `a & b` where both do."""
    cdef tuple terms

    def __cinit__(self):
        self.terms = ()

    @staticmethod
    def exact_type(argument, cls, *, members=None):
        """The argument's class is `cls`, unchanged; with `members`, unchanged in its ancestry and those look-ups."""
        return class_guard(CHECK_TYPE, argument, cls, members)

    @staticmethod
    def exact_types(*classes, members=None):
        """`exact_type` for the first positional arguments."""
        if members is not None and not isinstance(members, str):
            members = tuple(members)
        guards = [class_guard(CHECK_TYPE, i, cls, members) for i, cls in enumerate(classes)]
        return guard_with(tuple([term for guard in guards for term in (<Guard>guard).terms]))

    @staticmethod
    def exact_class(argument, cls, *, members=None):
        """The argument is the class `cls` itself, unchanged in the sense of `exact_type`."""
        return class_guard(CHECK_CLASS, argument, cls, members)

    @staticmethod
    def identical(argument, obj):
        """The argument is `obj`."""
        return guard_of(CHECK_IDENTITY, checked_argument(argument), Identity(obj))

    @staticmethod
    def equal(argument, value):
        """The argument has the exact class of the hashable `value`, and equals it. -0.0 is not 0.0."""
        cdef ValuePattern pattern = ValuePattern(value)
        if pattern.kind == PATTERN_IDENTITY:
            return guard_of(CHECK_IDENTITY, checked_argument(argument), pattern.value)
        cdef CheckKind kind = CHECK_ATOM if pattern.kind == PATTERN_ATOM else CHECK_VALUE
        return guard_of(kind, checked_argument(argument), pattern)

    @staticmethod
    def shape(argument, Shape shape not None):
        """The argument is a `Shaped` object with this shape."""
        return guard_of(CHECK_SHAPE, checked_argument(argument), Identity(shape))

    @staticmethod
    def same_code(argument, function):
        """The argument is any closure of the same code as `function`, which is a compiled or a Python function."""
        cdef PyObject* code = code_of(<PyObject*>function)
        if code == NULL:
            raise TypeError(f"a guard on code needs a compiled function or a Python function, not {function!r}")
        return guard_of(CHECK_CODE, checked_argument(argument), Identity(<object>code))

    @staticmethod
    def test(predicate):
        """`predicate(*args, **kwargs)` is true. It must be pure, since it may run any number of times."""
        if not callable(predicate):
            raise TypeError(f"a guard's predicate must be callable, not {predicate!r}")
        return guard_of(CHECK_PREDICATE, None, predicate)

    @staticmethod
    def assuming(Assumption assumption not None):
        """The assumption has not been invalidated since the bind began."""
        return guard_of(CHECK_ASSUMPTION, None, assumption)

    @staticmethod
    def same_abcs():
        """No class has been registered with an ABC since the bind began. Registering changes neither class."""
        return guard_of(CHECK_UNCACHED if abc_counter == NULL else CHECK_ABCS, None, None)

    @staticmethod
    def once():
        """The rule serves this call and is not kept."""
        return guard_of(CHECK_UNCACHED, None, None)

    def __and__(self, other):
        if not isinstance(other, Guard):
            return NotImplemented
        return guard_with(self.terms + (<Guard>other).terms)

    def __bool__(self):
        raise TypeError("a guard has no truth value: join guards with &, not with 'and'")

    def __repr__(self):
        return " & ".join([repr(term) for term in self.terms if (<Term>term).kind != CHECK_NAMES]) or "always"


# After a static method named `code`, Cython refuses every C declaration with a parameter of that name.
fs_class_dict(<PyTypeObject*>Guard)["code"] = fs_class_dict(<PyTypeObject*>Guard).pop("same_code")
PyType_Modified(<type>Guard)
