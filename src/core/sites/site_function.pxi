# A site that stands in for a Python function.

from cpython.object cimport PyObject_GenericSetAttr

cdef frozenset FUNCTION_ATTRIBUTES = frozenset((
    "__annotate__", "__annotations__", "__builtins__", "__class__", "__closure__", "__code__", "__defaults__",
    "__dict__", "__doc__", "__globals__", "__kwdefaults__", "__module__", "__name__", "__qualname__", "__type_params__",
))


@cython.no_gc_clear
@cython.trashcan(True)
cdef class SiteFunction(CallSite):
    """A site that binds as a method and shows the attributes of `face`, a Python function that does the same.

    It shows the face's `__class__` too, so `inspect`, `mock`, `doctest` and `pydoc` treat it as a function.
    Where a pickle cannot name it, it is the `function` of a pickled `holder`.
    """
    cdef object face
    cdef object holder
    cdef dict __dict__  # Holds only a copy of __doc__, which pydoc reads past __getattribute__.

    def __init__(self, binder, face, holder, *, Py_ssize_t maxsize=DEFAULT_MAXSIZE):
        if not is_function(<PyObject*>face):
            raise TypeError(f"a site's face must be a Python function, not {face!r}")
        CallSite.__init__(self, binder, maxsize=maxsize)
        self.face, self.holder = face, holder
        self.__doc__ = face.__doc__

    @property
    def _face(self):
        return face_of_site(self)

    def _change_face(self, face, /):
        """The new face takes over the attributes and the docstring."""
        face.__dict__, face.__doc__ = self._face.__dict__, self._face.__doc__
        with cython.critical_section(self):
            self.face = face

    def __get__(self, instance, _owner):
        return self if instance is None else PyMethod_New(self, instance)

    def __getattribute__(self, name):
        face = face_of_site(self)
        if face is not None and (name in FUNCTION_ATTRIBUTES or name in face.__dict__):
            return class_shown_by(self, type(face)) if name == "__class__" else getattr(face, name)
        return PyObject_GenericGetAttr(self, name)

    def __setattr__(self, name, value):
        setattr(face_of_site(self), name, value)
        if name == "__doc__":
            PyObject_GenericSetAttr(self, name, value)

    def __delattr__(self, name):
        delattr(face_of_site(self), name)

    def __dir__(self):
        return {*dir(face_of_site(self)), *dir(type(self))}

    def cache_clear(self):
        """Forget every rule."""
        cache_of(self).binder.cache_clear()

    def __reduce__(self):
        return pickling().reduce_site_function(self, self.holder)

    def __copy__(self):
        return self

    def __deepcopy__(self, _memo):
        return self

    def __repr__(self):
        return f"<function {self.__qualname__} at {id(self):#x}>"


cdef inline object face_of_site(SiteFunction site):
    with cython.critical_section(site):
        return site.face


make_callable(SiteFunction)
fs_call_as_method(SiteFunction)


def calls_as_method(cls):
    """Gives a Python subclass of `SiteFunction` the speed of its base, and freezes it."""
    if not issubclass(cls, SiteFunction) or cls.__call__ is not SiteFunction.__call__:
        raise TypeError(f"{cls!r} is not called as a SiteFunction is")
    fs_call_as_method(cls)
    return cls
