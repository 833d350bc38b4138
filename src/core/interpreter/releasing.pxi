# Freeing long chains of objects. CPython 3.13's trashcan lets them nest until they need megabytes of C stack.
#
# This counts levels instead of waiting for the stack to run low, because a link may be a generator with a `finally`.

cdef enum:
    MOST_NESTED_RELEASES = 16
    MOST_SPARE_BLOCKS = 2000  # as many as CPython keeps of tuples

cdef extern from "Python.h":
    PyObject* init_object "PyObject_Init"(PyObject*, PyTypeObject*)
    PyObject* new_untracked "_PyObject_GC_New"(PyTypeObject*)
    void start_tracking "PyObject_GC_Track"(PyObject*)

# The memory of dead containers of one size, linked through the word after the header. There is none without a GIL.
cdef struct SpareBlocks:
    PyObject* first
    int count


cdef inline PyObject* new_block(SpareBlocks* spares, PyTypeObject* cls) noexcept:
    """An untracked object whose fields are not yet set, or NULL with an error."""
    cdef PyObject* block = spares.first
    if block == NULL:
        return new_untracked(cls)
    spares.first, spares.count = (<PyObject**>(block + 1))[0], spares.count - 1
    return init_object(block, cls)


cdef inline void keep_block(SpareBlocks* spares, PyObject* block) noexcept:
    """Ends the freeing of an untracked object that has had no finalizer."""
    if FS_FREE_THREADED or spares.count == MOST_SPARE_BLOCKS:
        PyObject_GC_Del(block)
    else:
        (<PyObject**>(block + 1))[0] = spares.first
        spares.first, spares.count = block, spares.count + 1


cdef inline void release_nested(PyObject* obj) noexcept:
    """Releases a link of a chain of any length in bounded C stack."""
    if not FS_FREE_THREADED and reference_count(obj) > 1:
        decref(obj)
    else:
        release_last(obj)


cdef void release_last(PyObject* obj) noexcept:
    cdef GuestThread* thread = &fs_guest_thread
    if thread.releasing >= MOST_NESTED_RELEASES and postpone_release(thread, <object>obj):
        decref(obj)
        return
    thread.releasing += 1
    decref(obj)
    if thread.releasing == 1:
        while thread.postponed != NULL:
            obj, thread.postponed = thread.postponed, NULL
            decref(obj)
    thread.releasing -= 1


cdef bint postpone_release(GuestThread* thread, object obj) noexcept:
    if thread.postponed == NULL:
        postponed = []
        if thread.postponed == NULL:  # making a list can start a collection
            thread.postponed = new_ref(<PyObject*>postponed)
    (<list>thread.postponed).append(obj)
    return True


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
