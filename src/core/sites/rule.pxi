# What a binder is asked, and what it answers.

from cpython.method cimport PyMethod_Check


@cython.final
cdef class Call:
    """The call that a site has no rule for."""
    cdef readonly tuple args
    cdef readonly dict kwargs
    cdef readonly tuple static_types
    cdef readonly bint unstable

    def __init__(self, args=(), kwargs=None, *, static_types=None, bint unstable=False):
        self.args = tuple(args)
        self.kwargs = dict(kwargs or {})
        self.static_types = (object,) * len(self.args) if static_types is None else tuple(static_types)
        self.unstable = unstable

    def __repr__(self):
        return f"Call({self.args!r}, {self.kwargs!r})"


@cython.final
@cython.no_gc_clear
cdef class Rule:
    """Wherever `guard` holds, call `target` with the site's arguments. With `weak`, only while the target lives.

    A `keeper` holds the target in the rule's place. By default it is the shape that the guard tests, if there is one.
    """
    cdef readonly Guard guard
    cdef readonly object target
    cdef readonly bint weak
    cdef readonly Shape keeper

    def __cinit__(self, Guard guard not None, target, *, bint weak=False, Shape keeper=None):
        if not callable(target):
            raise TypeError(f"a rule's target must be callable, not {target!r}")
        if weak and not is_weak_target(target):
            raise TypeError(f"weak=True needs a target that takes weak references, which {target!r} does not")
        self.guard, self.target, self.weak, self.keeper = guard, target, weak, keeper

    def __repr__(self):
        return f"Rule({self.guard!r}, {self.target!r})"


cdef bint is_weak_target(object target) except -1:
    if PyMethod_Check(target):
        return is_weakly_referable(target.__func__) and is_weakly_referable(target.__self__)
    return is_weakly_referable(target)
