# Freeing long chains of objects. CPython 3.13's trashcan lets them nest until they need megabytes of C stack.
#
# This counts levels instead of waiting for the stack to run low, because a link may be a generator with a `finally`.

cdef enum:
    MOST_NESTED_RELEASES = 16


cdef inline void release_nested(PyObject* obj) noexcept:
    """Releases a link of a chain of any length in bounded C stack."""
    if not FS_FREE_THREADED and reference_count(obj) > 1:
        decref(obj)
    else:
        release_last(obj)


cdef void release_last(PyObject* obj) noexcept:
    release_references(&obj, 1)


cdef inline void release_references(PyObject** references, Py_ssize_t count) noexcept:
    cdef GuestThread* thread = &fs_guest_thread
    cdef PyObject* postponed
    cdef Py_ssize_t i
    if unlikely(thread.releasing >= MOST_NESTED_RELEASES):
        for i in range(count):
            postpone_release(thread, <object>references[i])
    thread.releasing += 1
    for i in range(count):
        decref(references[i])
    if thread.releasing == 1:
        while thread.postponed != NULL:
            postponed, thread.postponed = thread.postponed, NULL
            decref(postponed)
    thread.releasing -= 1


cdef void postpone_release(GuestThread* thread, object obj) noexcept:
    if thread.postponed == NULL:
        postponed = []
        if thread.postponed == NULL:  # making a list can start a collection
            thread.postponed = new_ref(<PyObject*>postponed)
    (<list>thread.postponed).append(obj)


cdef void free_record(PyObject* record) noexcept:
    cdef PyObject* cls = <PyObject*>type_of(record)
    cdef PyObject** slot = <PyObject**>(record + 1)
    cdef PyObject** end = <PyObject**>(<char*>record + slots_of(<object>cls).tp_basicsize)
    PyObject_GC_UnTrack(record)
    if supports_weak_references(type_of(record)):
        PyObject_ClearWeakRefs(record)
    while slot != end:
        if slot[0] != NULL:
            release_nested(slot[0])
        slot += 1
    PyObject_GC_Del(record)
    decref(cls)


def free_without_recursion(type cls not None, /) -> None:
    """Let instances be linked in chains of any length, if their class has nothing but `__slots__`."""
    # That of every class made in Python.
    cdef void* usual = <void*>slots_of(LimitExceeded).tp_dealloc
    cdef PyTypeObject* checked = <PyTypeObject*>cls
    if fs_has_instance_attributes(checked) or not is_collected(checked) or hasattr(cls, "__del__"):
        return
    for base in type.mro(cls):
        if base is not object and <void*>slots_of(base).tp_dealloc not in (usual, <void*>free_record):
            return
    slots_of(cls).tp_dealloc = free_record
