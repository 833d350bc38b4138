# Instances with a shape. Each write works out its new shape first, since that can run a finalizer which writes too.

from libc.string cimport memcpy, memmove

cdef enum:
    INLINE_FIELDS = 4


@cython.no_gc_clear
cdef class Shaped:
    """The base of objects whose fields are described by a `Shape`. `values` are those of the shape's names."""
    cdef uint32_t shape_id  # A copy of shape.id, so that a guard takes one load.
    cdef uint32_t capacity
    cdef PyObject** values  # The first shape.count are owned, and none of those is NULL.
    cdef PyObject* inline_values[INLINE_FIELDS]
    cdef Shape shape
    cdef object __weakref__

    def __cinit__(self):
        self.values, self.capacity = self.inline_values, INLINE_FIELDS
        self.shape, self.shape_id = NO_FIELDS, NO_FIELDS.id

    def __init__(self, Shape shape not None = NO_FIELDS, /, *values):
        if len(values) != len(shape.indexes):
            raise TypeError(f"{shape!r} takes {len(shape.indexes)} values, not {len(values)}")
        cdef tuple held = ({},) if shape.is_dictionary else values
        cdef uint32_t i
        with cython.critical_section(self):
            if self.shape.count:
                raise TypeError("an object that has fields cannot be given another shape")
            reserve(self, shape.count)
            for i in range(shape.count):
                self.values[i] = new_ref(<PyObject*>held[i])
            _former = take_shape(self, shape)

    def __dealloc__(self):
        cdef uint32_t i
        if self.values != NULL:
            for i in range(self.shape.count):
                release_nested(self.values[i])
            if self.values != self.inline_values:
                PyMem_Free(self.values)


cdef inline bint is_shaped(PyObject* obj) noexcept:
    cdef ClassSlots* cls = <ClassSlots*>type_of(obj)
    while cls != <ClassSlots*>Shaped:
        if cls.tp_basicsize < (<ClassSlots*>Shaped).tp_basicsize:
            return False
        cls = cls.tp_base
    return True


cdef inline uint32_t shape_id_of(PyObject* obj) noexcept:
    """Zero for an object with no shape."""
    return (<Shaped>obj).shape_id if is_shaped(obj) else 0


cdef inline Shape shape_of(Shaped instance):
    with cython.critical_section(instance):
        return instance.shape


cdef inline Shape take_shape(Shaped instance, Shape shape):
    """Returns the former shape, for the caller to release once the instance is in order."""
    cdef Shape former = instance.shape
    instance.shape, instance.shape_id = shape, shape.id
    return former


cdef int reserve(Shaped instance, uint32_t count) except -1:
    if count <= instance.capacity:
        return 0
    cdef uint32_t capacity = max(count, 2 * instance.capacity)
    cdef PyObject** values = <PyObject**>PyMem_Malloc(capacity * sizeof(PyObject*))
    if values == NULL:
        raise MemoryError()
    memcpy(values, instance.values, instance.shape.count * sizeof(PyObject*))
    if instance.values != instance.inline_values:
        PyMem_Free(instance.values)
    instance.values, instance.capacity = values, capacity
    return 0


# Each of these does nothing, and says so, unless the instance has the shape `shape_id`.

cdef inline PyObject* value_at(Shaped instance, uint32_t shape_id, uint32_t index) noexcept:
    """A new reference, or NULL."""
    with cython.critical_section(instance):
        return new_ref(instance.values[index]) if likely(instance.shape_id == shape_id) else NULL


cdef inline bint replace_value(Shaped instance, uint32_t shape_id, uint32_t index, PyObject* value) noexcept:
    cdef PyObject* former = NULL
    with cython.critical_section(instance):
        if likely(instance.shape_id == shape_id):
            former, instance.values[index] = instance.values[index], new_ref(value)
    xdecref(former)
    return former != NULL


cdef inline bint append_value(Shaped instance, uint32_t shape_id, Shape longer, PyObject* value) except -1:
    with cython.critical_section(instance):
        if unlikely(instance.shape_id != shape_id):
            return False
        if unlikely(longer.count > instance.capacity):
            reserve(instance, longer.count)
        instance.values[longer.count - 1] = new_ref(value)
        take_shape(instance, longer)  # which keeps the former alive
    return True


cdef bint remove_value(Shaped instance, Shape shape, uint32_t index, Shape shorter) except -1:
    cdef PyObject* removed
    with cython.critical_section(instance):
        if instance.shape is not shape:
            return False
        removed = instance.values[index]
        memmove(instance.values + index, instance.values + index + 1, (shorter.count - index) * sizeof(PyObject*))
        take_shape(instance, shorter)
    decref(removed)
    return True


cdef int become_dictionary(Shaped instance, Shape shape) except -1:
    cdef dict fields = {}
    cdef Shape dictionary = <Shape>shape.family.kept[1]
    cdef list names = list(shape.indexes)
    cdef uint32_t i
    with cython.critical_section(instance):
        if instance.shape is shape:
            for i in range(shape.count):
                fields[names[i]] = <object>instance.values[i]
            for i in range(shape.count):
                decref(instance.values[i])
            if instance.values != instance.inline_values:
                PyMem_Free(instance.values)
            instance.values, instance.capacity = instance.inline_values, INLINE_FIELDS
            instance.values[0] = new_ref(<PyObject*>fields)
            take_shape(instance, dictionary)
    return 0


# Fields by name, whatever the shape.

cdef inline dict dictionary_of(Shaped instance):
    """An instance that has become a dictionary stays one."""
    return <dict>instance.values[0]


cdef object get_field(Shaped instance, str name, object default):
    cdef PyObject* value = NULL
    cdef Shape shape
    while value == NULL:
        shape = shape_of(instance)
        if shape.is_dictionary:
            return dictionary_of(instance).get(name, default)
        index = shape.indexes.get(name)
        if index is None:
            return default
        value = value_at(instance, shape.id, index)
    return take_over(value)


cdef int set_field(Shaped instance, str name, object value) except -1:
    cdef Shape shape, longer
    while True:
        shape = shape_of(instance)
        if shape.is_dictionary:
            dictionary_of(instance)[name] = value
            return 0
        index = shape.indexes.get(name)
        if index is not None:
            if replace_value(instance, shape.id, index, <PyObject*>value):
                return 0
            continue
        longer = grown(shape, name, False)
        if longer.is_dictionary:
            become_dictionary(instance, shape)
        elif append_value(instance, shape.id, longer, <PyObject*>value):
            return 0


cdef bint delete_field(Shaped instance, str name) except -1:
    """Returns whether there was such a field."""
    cdef Shape shape, shorter
    while True:
        shape = shape_of(instance)
        if shape.is_dictionary:
            return dictionary_of(instance).pop(name, NO_MEMBER) is not NO_MEMBER
        if name not in shape.indexes:
            return False
        shorter = empty_shape(shape)
        for other in shape.indexes:
            if other != name and not shorter.is_dictionary:
                shorter = grown(shorter, other, False)
        if shorter.is_dictionary:
            become_dictionary(instance, shape)
        elif remove_value(instance, shape, shape.indexes[name], shorter):
            return True


cdef list field_names(Shaped instance):
    cdef Shape shape = shape_of(instance)
    return list(dictionary_of(instance) if shape.is_dictionary else shape.indexes)


cdef object missing_field(object instance, str name):
    return AttributeError(f"{type(instance).__name__!r} object has no attribute {name!r}", name=name, obj=instance)


# Cython knows nothing of the references in `values`.

cdef int traverse_shaped(PyObject* self, visitproc visit, void* state) noexcept:
    cdef int status = 0
    cdef uint32_t i = 0
    # The collector can meet an instance before its __cinit__ has run.
    if (<Shaped>self).values == NULL:
        return 0
    while status == 0 and i < (<Shaped>self).shape.count:
        status = fs_visit((<Shaped>self).values[i], visit, state)
        i += 1
    return status or fs_visit(<PyObject*>(<Shaped>self).shape, visit, state)


cdef int clear_shaped(PyObject* self) noexcept:
    cdef PyObject* values[MOST_FIELDS]
    cdef Shape former = take_shape(<Shaped>self, NO_FIELDS)
    cdef uint32_t i
    memcpy(values, (<Shaped>self).values, former.count * sizeof(PyObject*))
    for i in range(former.count):
        release_nested(values[i])
    return 0


cdef void let_collector_see_values(object cls) noexcept:
    slots_of(cls).tp_traverse, slots_of(cls).tp_clear = traverse_shaped, clear_shaped


let_collector_see_values(Shaped)
