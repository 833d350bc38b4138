# What a type guard knows of its class. The version tag answers first; this answers when the tag has changed.

cdef extern from "Python.h":
    ctypedef struct HeapClass "PyHeapTypeObject":
        PyObject* ht_name
        PyObject* ht_qualname

cdef uint64_t NO_TAG = 1ULL << 32  # Wider than any tag, so it matches none, not even the zero of an untagged class.


@cython.final
@cython.internal
cdef class ClassSnapshot:
    """A class as it was before the binder ran. A rule is kept only if the binder cannot have read anything older."""
    cdef object cls
    cdef unsigned int tag
    cdef tuple ancestry
    cdef list dicts
    cdef tuple names
    cdef unsigned int metaclass_tag

    def __cinit__(self, cls, bint expect_writes):
        cdef HeapClass* layout = <HeapClass*><PyObject*>cls
        self.cls = cls
        self.tag = fs_assign_tag(<PyTypeObject*>cls, "__class__") if follows_its_bases(cls) else 0
        self.ancestry = ancestry_of(cls)
        if is_mutable_class(cls):
            self.names = (<object>layout.ht_name, <object>layout.ht_qualname)
            self.metaclass_tag = fs_assign_tag(type_of(<PyObject*>cls), "__class__")
        if expect_writes or not self.tag:
            self.dicts = []
            for base in self.ancestry:
                members = fs_class_dict(<PyTypeObject*>base)
                self.dicts.append(members.copy() if is_mutable_class(base) else members)

    cdef bint is_untouched(self) noexcept:
        return self.tag and self.tag == fs_tag(<PyTypeObject*>self.cls)

    cdef bint had_member(self, object name, object member) except -1:
        if self.is_untouched():
            return fs_method_cache_agrees(
                <PyTypeObject*>self.cls, name, NULL if member is NO_MEMBER else <PyObject*>member
            )
        if self.dicts is None:
            return False
        for members in self.dicts:
            if name in members:
                return members[name] is member
        return member is NO_MEMBER


cdef bint follows_its_bases(object cls) except -1:
    """A write resets the tags of subclasses alone, so it can miss a class whose metaclass has its own mro()."""
    for base in ancestry_of(cls):
        if type(base) is not type and find_member(type(base), "mro") is not find_member(type, "mro"):
            return False
    return type(cls) is type or find_member(type(cls), "mro") is find_member(type, "mro")


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class ClassWatch:
    cdef Identity cls
    cdef tuple ancestry  # Weak references, or None if any change ends the guard. The MRO's own address can recur.
    cdef tuple members  # Pairs of a name and a trace.
    cdef tuple absent  # The names that the class does not have.
    cdef void* getattro  # Stands in for the member `__getattribute__`, unless it is NULL.
    cdef bint trusts_tag


cdef ClassWatch watch_class(ClassSnapshot before, tuple names):
    """Returns None if the class is not known to be as it was."""
    cdef ClassWatch watch = ClassWatch.__new__(ClassWatch)
    cls = before.cls
    watch.cls = Identity(cls)
    watch.trusts_tag = follows_its_bases(cls)
    if names is None:
        return watch if before.is_untouched() else None
    cdef list members = [], absent = []
    cdef void* getattro = slots_of(cls).tp_getattro
    for name in names:
        member = find_member(cls, name)
        if not before.had_member(name, member):
            return None
        # Dispatch guards these two on every class, and they can be checked without a look-up.
        if name == "__getattribute__" and wrapped_slot(member) == getattro:
            watch.getattro = getattro
        elif member is NO_MEMBER:
            absent.append(name)
        elif name != "__class__" or can_write_class_member(before.ancestry):
            members.append((name, trace_of(member)))
    watch.members, watch.absent = tuple(members), tuple(absent)
    watch.ancestry = tuple([PyWeakref_NewRef(base, None) for base in before.ancestry])
    return watch if ancestry_of(cls) is before.ancestry else None


cdef bint can_write_class_member(tuple ancestry) except -1:
    """Normally `cls.__class__ = x` sets the metaclass, and never reaches the class's dictionary."""
    for base in ancestry:
        if not has_plain_class_member(type(base)):
            return True
    return False


cdef inline bint has_same_ancestry(PyObject* watch, PyObject* cls) noexcept:
    cdef PyObject* expected = <PyObject*>(<ClassWatch>watch).ancestry
    cdef PyObject* mro = <PyObject*>fs_load(&(<ClassSlots*>cls).tp_mro)
    cdef void* getattro = (<ClassWatch>watch).getattro
    cdef Py_ssize_t i
    if expected == <PyObject*>None or mro == NULL or tuple_size(mro) != tuple_size(expected):
        return False
    for i in range(tuple_size(mro)):
        if not fs_refers_to(tuple_item(expected, i), tuple_item(mro, i)):
            return False
    return getattro == NULL or getattro == (<ClassSlots*>cls).tp_getattro


cdef inline bint watches(PyObject* watch, PyObject* cls) noexcept:
    return is_identical(<PyObject*>(<ClassWatch>watch).cls, cls)


cdef inline void adopt_tag(PyObject* watch, unsigned int tag, uint64_t* expected) noexcept:
    """`tag` must have been read before the class was found unchanged."""
    if tag and (<ClassWatch>watch).trusts_tag:
        fs_store_word(expected, tag)


cdef bint plainly_lacks(PyObject* cls, PyObject* names) noexcept:
    """For a class with the ancestry that it had when it lacked the names. It runs no Python code."""
    cdef PyObject* mro = (<ClassSlots*>cls).tp_mro
    cdef PyObject* members
    cdef Py_ssize_t i, j
    if FS_FREE_THREADED or not layouts_are_known:
        return False
    for i in range(tuple_size(mro)):
        if (<ClassSlots*>tuple_item(mro, i)).tp_flags & Py_TPFLAGS_IMMUTABLETYPE:
            continue
        members = (<ClassSlots*>tuple_item(mro, i)).tp_dict
        for j in range(tuple_size(names)):
            if not fs_is_plain_dict(members) or fs_plain_dict_item(members, tuple_item(names, j)) != NULL:
                return False
    return True


cdef inline bint is_plainly_unchanged(PyObject* watch, PyObject* cls, uint64_t* expected_tag) noexcept:
    """Runs no Python code, and so answers no for a guard on a member that the class has."""
    # An ordinary ancestry starts with the class itself.
    if not (<ClassWatch>watch).trusts_tag and not watches(watch, cls):
        return False
    cdef unsigned int tag = fs_tag(<PyTypeObject*>cls)
    if not has_same_ancestry(watch, cls) or tuple_size(<PyObject*>(<ClassWatch>watch).members):
        return False
    cdef PyObject* absent = <PyObject*>(<ClassWatch>watch).absent
    if tuple_size(absent) and not plainly_lacks(cls, absent):
        return False
    adopt_tag(watch, tag, expected_tag)
    return True


cdef bint is_unchanged(ClassWatch watch, object cls, uint64_t* expected_tag) except -1:
    cdef unsigned int tag = fs_tag(<PyTypeObject*>cls)
    cdef tuple watched
    if not has_same_ancestry(<PyObject*>watch, <PyObject*>cls):
        return False
    for watched in watch.members:
        if not has_trace(find_member(cls, watched[0]), <tuple>watched[1]):
            return False
    for name in watch.absent:
        if find_member(cls, name) is not NO_MEMBER:
            return False
    adopt_tag(<PyObject*>watch, tag, expected_tag)
    return True


cdef inline bint has_names(PyObject* cls, PyObject* names, uint64_t metaclass_tag) noexcept:
    """A new name or a write to the metaclass leaves a class's tag as it is. The rule owns the names."""
    return (
        (<HeapClass*>cls).ht_name == tuple_item(names, 0)
        and (<HeapClass*>cls).ht_qualname == tuple_item(names, 1)
        and fs_raw_tag(type_of(cls)) == metaclass_tag
    )
