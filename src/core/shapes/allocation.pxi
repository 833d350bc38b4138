# Making and freeing instances of a Shaped class that adds nothing to the layout, as a guest language's usually does.

cdef extern from "Python.h":
    int call_finalizer "PyObject_CallFinalizerFromDealloc"(PyObject*)

cdef enum:
    MOST_DIRECT_LINKS = 12

cdef SpareBlocks spare_instances


cdef void free_quickly(object cls) noexcept:
    # That of every class made in Python.
    cdef void* usual = <void*>slots_of(LimitExceeded).tp_dealloc
    cdef ClassSlots* layout = <ClassSlots*>cls
    if not FS_MANAGES_OBJECTS or fs_has_instance_attributes(<PyTypeObject*>cls):
        return
    if layout.tp_base == <ClassSlots*>Shaped and layout.tp_basicsize == layout.tp_base.tp_basicsize:
        if <void*>slots_of(cls).tp_dealloc == usual:
            slots_of(cls).tp_dealloc, slots_of(cls).tp_traverse = free_shaped, traverse_shaped_and_class


cdef int traverse_shaped_and_class(PyObject* self, visitproc visit, void* state) noexcept:
    return traverse_shaped(self, visit, state) or fs_visit(<PyObject*>type_of(self), visit, state)


cdef inline bint is_freed_quickly(PyTypeObject* cls) noexcept:
    return class_slots(cls).tp_dealloc == free_shaped and (<ClassSlots*>cls).tp_finalize == NULL


cdef inline PyObject** place_of_shape(PyObject* instance) noexcept:
    """Cython takes the address of no field that holds an object. The list of weak references is the next word."""
    return (<Shaped>instance).inline_values + <int>INLINE_FIELDS


cdef PyObject* new_shaped "fs_new_shaped"(PyTypeObject* cls, PyObject* shape) noexcept:
    """An instance with an empty shape, or NULL with an error."""
    cdef PyObject* instance
    if unlikely(not is_freed_quickly(cls)):
        instance = (<Maker>slots_of(Shaped).tp_new)(<PyObject*>cls, <PyObject*>NO_ARGUMENTS, NULL)
        if instance != NULL:
            take_shape(<Shaped>instance, <Shape>shape)
        return instance
    instance = new_block(&spare_instances, cls)
    if unlikely(instance == NULL):
        return NULL
    place_of_shape(instance)[1] = NULL
    (<Shaped>instance).values, (<Shaped>instance).capacity = (<Shaped>instance).inline_values, INLINE_FIELDS
    (<Shaped>instance).shape_id, place_of_shape(instance)[0] = (<Shape>shape).id, new_ref(shape)
    start_tracking(instance)
    return instance


cdef void free_shaped(PyObject* instance) noexcept:
    free_shaped_at(instance, 0)


cdef void free_shaped_at(PyObject* instance, int depth) noexcept:
    """A subclass's instances come here too, once CPython has dealt with whatever it adds."""
    cdef PyTypeObject* cls = type_of(instance)
    cdef bint is_reusable = is_freed_quickly(cls)
    if unlikely(not is_reusable) and class_slots(cls).tp_dealloc == free_shaped:
        if call_finalizer(instance) < 0:
            return
        cls = type_of(instance)
    PyObject_GC_UnTrack(instance)
    if unlikely(place_of_shape(instance)[1] != NULL):
        PyObject_ClearWeakRefs(instance)
    cdef PyObject* shape = place_of_shape(instance)[0]
    cdef PyObject** values = (<Shaped>instance).values
    cdef uint32_t i
    for i in range((<Shape>shape).count):
        # The links of a tree or a list are freed here, with no detour through CPython and the thread's state.
        if is_unshared(values[i]) and type_of(values[i]) == cls and is_reusable and depth < MOST_DIRECT_LINKS:
            set_reference_count(values[i], 0)
            free_shaped_at(values[i], depth + 1)
        else:
            release_nested(values[i])
    if values != (<Shaped>instance).inline_values:
        PyMem_Free(values)
    if is_reusable:
        keep_block(&spare_instances, instance)
    else:
        PyObject_GC_Del(instance)
    decref(shape)
    decref(<PyObject*>cls)
