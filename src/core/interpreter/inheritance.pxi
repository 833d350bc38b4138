# Looks for methods in classes alone: as a statement looks for `__enter__`, and as `super` looks past a class.

cdef object PYTHON_SUPER = super

cdef enum:
    INHERITED_MASK = 511

# A method that `super` has found. The tag proves the rest alive.
cdef struct Inherited:
    uint32_t tag
    PyObject* passed
    PyObject* name
    PyObject* method

cdef Inherited[INHERITED_MASK + 1] INHERITED


cdef inline object bound_to(object member, object instance):
    cdef ClassSlots* slots = class_slots(type_of(<PyObject*>member))
    if slots.tp_descr_get == NULL:
        return member
    return slots.tp_descr_get(member, <PyObject*>instance, <PyObject*>type_of(<PyObject*>instance))


def special_method(object instance, str name not None, object default, /) -> object:
    """A member of the instance's class, bound to the instance; or `default`."""
    member = find_member(type(instance), name)
    return default if member is NO_MEMBER else bound_to(member, instance)


cdef dict members_after(object cls, object passed, str name):
    """Those of the first ancestor of `cls` that follows `passed` and has the name. Empty if there is none."""
    cdef bint is_past = False
    for ancestor in ancestry_of(cls):
        if is_past and name in (members := fs_class_dict(<PyTypeObject*>ancestor)):
            return members
        is_past = is_past or ancestor is passed
    return {}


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
        member = members_after(type(instance), read_cell(cls) if is_cell(<PyObject*>cls) else cls, name).get(name)
        if slots_of(type(member)).tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR:
            return member
    cdef WithoutReceiver adapter = WithoutReceiver.__new__(WithoutReceiver)
    adapter.target = getattr(super_object(function, cls, instance), name)
    return adapter


cdef object SUPER_METHOD = super_method


cdef PyObject* inherited_method(PyObject* passed, PyObject* instance, PyObject* name) noexcept:
    """Borrows what `super_method` gives for Python's own `super`, if that is a plain method; or gives NULL."""
    cdef PyTypeObject* cls = type_of(instance)
    cdef uint32_t tag = fs_raw_tag(cls)
    if is_cell(passed):
        passed = cell_content(passed)
    cdef Inherited* known = &INHERITED[(tag * 37 + (<size_t>passed >> 4) + (<size_t>name >> 4)) & INHERITED_MASK]
    if unlikely(known.tag != tag or known.passed != passed or known.name != name):
        if not layouts_are_known or passed == NULL or is_class(instance) or not is_exact_str(name):
            return NULL
        return find_inherited(known, cls, <object>passed, <str>name)
    return known.method if likely(fs_is_still_tracked(known.method)) else NULL


@cython.callspec("Py_NO_INLINE")
cdef PyObject* find_inherited(Inherited* place, PyTypeObject* cls, object passed, str name) noexcept:
    cdef uint32_t tag = fs_assign_tag(cls, META_OBJECT_NAME)
    members = method = None
    try:
        members = members_after(<object>cls, passed, name)
        method = members.get(name)
    except Exception:
        pass
    if tag == 0 or fs_tag(cls) != tag or name == "__class__" or kind_of_member(<PyObject*>method) != MEMO_METHOD:
        return NULL
    if fs_dict_hint(<PyObject*>members, <PyObject*>name):  # so the class holds this very string
        place[0] = Inherited(tag, <PyObject*>passed, <PyObject*>name, <PyObject*>method)
    return <PyObject*>method


cdef inline bint call_super_method(Frame* frame, Instruction* pc) noexcept:
    cdef Word[4] given
    cdef int i
    for i in range(4):
        given[i] = word_at(frame, pc.listed[i] & ~1)[0]
    if word_at(frame, pc.b)[0] != word_of(<PyObject*>SUPER_METHOD) or given[0] != word_of(<PyObject*>PYTHON_SUPER):
        return False
    if not is_pointer(given[1] | given[2] | given[3]):
        return False
    cdef PyObject* method = inherited_method(pointer_in(given[1]), pointer_in(given[2]), pointer_in(given[3]))
    if method == NULL:
        return False
    frame.pc = pc
    incref(method)
    drop_listed(frame, pc)
    finish(frame, pc, method)
    return True


@cython.final
@cython.internal
cdef class WithoutReceiver:
    cdef object target

    def __call__(self, receiver: object, /, *args: object, **kwargs: object) -> object:
        return self.target(*args, **kwargs)
