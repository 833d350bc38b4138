# Making and freeing instances of a Shaped class that adds nothing to the layout, as a guest language's usually does.

cdef extern from "Python.h":
    PyObject* init_object "PyObject_Init"(PyObject*, PyTypeObject*)
    void start_tracking "PyObject_GC_Track"(PyObject*)
    int call_finalizer "PyObject_CallFinalizerFromDealloc"(PyObject*)
    ctypedef struct FinalizingType "PyTypeObject":
        void* tp_finalize

cdef enum:
    MOST_SPARE_INSTANCES = 2000  # as many as CPython keeps of tuples

# Blocks that were instances, linked through `values`. There are none without a GIL.
cdef PyObject* spare_instances = NULL
cdef int spare_instance_count = 0


cdef void free_quickly(object cls) noexcept:
    # That of every class made in Python.
    cdef void* usual = <void*>slots_of(LimitExceeded).tp_dealloc
    cdef BaseLayout* layout = <BaseLayout*>cls
    if FS_FREE_THREADED or fs_has_instance_attributes(<PyTypeObject*>cls):
        return
    if layout.tp_base == <BaseLayout*>Shaped and layout.tp_basicsize == layout.tp_base.tp_basicsize:
        if <void*>slots_of(cls).tp_dealloc == usual:
            slots_of(cls).tp_dealloc = free_shaped


cdef inline bint is_freed_quickly(PyTypeObject* cls) noexcept:
    return class_slots(cls).tp_dealloc == free_shaped and (<FinalizingType*>cls).tp_finalize == NULL


cdef inline PyObject** place_of_shape(PyObject* instance) noexcept:
    """Cython takes the address of no field that holds an object. The list of weak references is the next word."""
    return (<Shaped>instance).inline_values + <int>INLINE_FIELDS


cdef PyObject* new_shaped "fs_new_shaped"(PyTypeObject* cls, PyObject* shape) noexcept:
    """An instance with an empty shape, or NULL with an error."""
    global spare_instances, spare_instance_count
    cdef PyObject* instance = spare_instances
    if instance == NULL or not is_freed_quickly(cls):
        instance = (<Maker>slots_of(Shaped).tp_new)(<PyObject*>cls, <PyObject*>NO_ARGUMENTS, NULL)
        if instance != NULL:
            take_shape(<Shaped>instance, <Shape>shape)
        return instance
    spare_instances, spare_instance_count = <PyObject*>(<Shaped>instance).values, spare_instance_count - 1
    init_object(instance, cls)
    (<Shaped>instance).values, (<Shaped>instance).capacity = (<Shaped>instance).inline_values, INLINE_FIELDS
    (<Shaped>instance).shape_id, place_of_shape(instance)[0] = (<Shape>shape).id, new_ref(shape)
    start_tracking(instance)
    return instance


cdef void free_shaped(PyObject* instance) noexcept:
    """A subclass's instances come here too, once CPython has dealt with whatever it adds."""
    global spare_instances, spare_instance_count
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
        release_nested(values[i])
    if values != (<Shaped>instance).inline_values:
        PyMem_Free(values)
    if is_reusable and spare_instance_count < MOST_SPARE_INSTANCES:
        (<Shaped>instance).values = <PyObject**>spare_instances
        spare_instances, spare_instance_count = instance, spare_instance_count + 1
    else:
        PyObject_GC_Del(instance)
    decref(shape)
    decref(<PyObject*>cls)
