# Looks for methods in classes alone: as a statement looks for `__enter__`, and as `super` looks past a class.

cdef object PYTHON_SUPER = super


cdef inline object bound_to(object member, object instance):
    cdef ClassSlots* slots = <ClassSlots*>type_of(<PyObject*>member)
    if slots.tp_descr_get == NULL:
        return member
    return slots.tp_descr_get(member, <PyObject*>instance, <PyObject*>type_of(<PyObject*>instance))


def special_method(object instance, str name not None, object default, /) -> object:
    """A member of the instance's class, bound to the instance; or `default`."""
    member = find_member(type(instance), name)
    return default if member is NO_MEMBER else bound_to(member, instance)


cdef object member_after(object cls, object passed, str name):
    """From the ancestors of `cls` that follow `passed`. NO_VALUE if there is none."""
    cdef bint is_past = False
    for ancestor in ancestry_of(cls):
        if is_past:
            member = (<dict>fs_class_dict(<PyTypeObject*>ancestor)).get(name, NO_VALUE)
            if member is not NO_VALUE:
                return member
        is_past = is_past or ancestor is passed
    return NO_VALUE


def call_super(object function, object cls, object instance, /) -> object:
    """`function(cls, instance)`. Given the cell of `__class__` for `cls`, it is Python's `function()` in a method."""
    return super_object(function, cls, instance)


cdef object super_object(object function, object cls, object instance):
    if not is_cell(<PyObject*>cls):
        return function(cls, instance)
    if function is not PYTHON_SUPER and not (isinstance(function, type) and function.__init__ is PYTHON_SUPER.__init__):
        return function()
    cls = read_cell(cls)
    if cls is NO_VALUE:
        raise RuntimeError("super(): empty __class__ cell")
    if not isinstance(cls, type):
        raise RuntimeError(f"super(): __class__ is not a type ({name_of_class(cls)})")
    return function(cls, instance)


def super_method(object function, object cls, object instance, str name not None, /) -> object:
    """That member of `call_super(function, cls, instance)`, as a function that takes the instance first."""
    if function is PYTHON_SUPER and not isinstance(instance, type) and name != "__class__":
        member = member_after(type(instance), read_cell(cls) if is_cell(<PyObject*>cls) else cls, name)
        if slots_of(type(member)).tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR:
            return member
    cdef WithoutReceiver adapter = WithoutReceiver.__new__(WithoutReceiver)
    adapter.target = getattr(super_object(function, cls, instance), name)
    return adapter


@cython.final
@cython.internal
cdef class WithoutReceiver:
    cdef object target

    def __call__(self, receiver: object, /, *args: object, **kwargs: object) -> object:
        return self.target(*args, **kwargs)
