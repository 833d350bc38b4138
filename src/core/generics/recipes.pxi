# How cloudpickle makes a struct or an instantiation again: see pickling.pxi.


@cython.final
@cython.no_gc_clear
cdef class ClassRecipe:
    """The one item of a class's `__orig_bases__`. A class statement that has it for a base gives `make(*args)`."""

    cdef object make
    cdef tuple args

    def __cinit__(self, make: object, tuple args not None, /) -> None:
        self.make, self.args = make, args

    def __mro_entries__(self, _bases: object) -> tuple:
        return ()

    def __reduce__(self) -> tuple:
        return pickling().stored("type", ClassRecipe, (self.make, self.args))

    def __repr__(self) -> str:
        return f"<recipe {self.args!r}>"


cdef object call_metaclass(object meta, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef Py_ssize_t nargs = PyVectorcall_NARGS(nargsf)
    positional = tuple([<object>args[i] for i in range(nargs)])
    bases = positional[2].get("__orig_bases__") if nargs == 3 and type(positional[2]) is dict else None
    if type(bases) is tuple and len(bases) == 1 and type(bases[0]) is ClassRecipe and positional[1] == ():
        return (<ClassRecipe>bases[0]).make(*(<ClassRecipe>bases[0]).args)
    return type.__call__(meta, *positional, **keywords_of(args, nargs, kwnames))


cdef void follow_recipes(object meta) noexcept:
    slots_of(meta).tp_vectorcall = <vectorcallfunc>call_metaclass
