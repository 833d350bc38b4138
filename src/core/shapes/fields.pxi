# The fields of a shaped object as Python code sees them: as a mapping, or as attributes.

cdef extern from "Python.h":
    int set_attribute_generically "PyObject_GenericSetAttr"(object, object name, PyObject* value) except -1


cdef class FieldView:
    """The core of `Fields`, which adds the rest of a mapping's methods."""
    cdef Shaped instance

    def __cinit__(self, Shaped instance not None, /):
        self.instance = instance

    def __getitem__(self, name):
        value = get_field(self.instance, field_name(name), NO_MEMBER) if isinstance(name, str) else NO_MEMBER
        if value is NO_MEMBER:
            raise KeyError(name)
        return value

    def __setitem__(self, name, value):
        set_field(self.instance, field_name(name), value)

    def __delitem__(self, name):
        if not isinstance(name, str) or not delete_field(self.instance, field_name(name)):
            raise KeyError(name)

    def __iter__(self):
        return iter(field_names(self.instance))

    def __len__(self):
        cdef Shape shape = shape_of(self.instance)
        return len(dictionary_of(self.instance)) if shape.is_dictionary else shape.count


@cython.no_gc_clear
cdef class OpenShaped(Shaped):
    """Its fields take the part that `__dict__` has in an ordinary object."""

    def __init__(self, members=None, /, **more):
        for name, value in (more if members is None else dict(members, **more)).items():
            set_field(self, field_name(name), value)

    def __getattribute__(self, name):
        value = NO_MEMBER if class_takes(self, name) else get_field(self, field_name(name), NO_MEMBER)
        return PyObject_GenericGetAttr(self, name) if value is NO_MEMBER else value

    def __setattr__(self, name, value):
        if class_takes(self, name):
            set_attribute_generically(self, name, <PyObject*>value)
        else:
            set_field(self, field_name(name), value)

    def __delattr__(self, name):
        if class_takes(self, name):
            set_attribute_generically(self, name, NULL)
        elif not delete_field(self, field_name(name)):
            raise missing_field(self, field_name(name))


let_collector_see_values(OpenShaped)


cdef inline bint class_takes(object instance, object name) except -1:
    """Whether the class has a data descriptor, such as a property, under this name."""
    name = field_name(name)
    if likely(class_member(type_of(<PyObject*>instance), <PyObject*>name) == NULL):
        return False
    member = find_member(type(instance), name)
    return class_slots(type_of(<PyObject*>member)).tp_descr_set != NULL
