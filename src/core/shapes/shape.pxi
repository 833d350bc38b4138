# Shapes: the hidden classes of objects whose fields come and go. A shape never changes; its instance takes another.
#
# Two threads may each make a shape for the same fields. That costs a site one more rule, and nothing else.

from cpython.unicode cimport PyUnicode_FromObject

cdef enum:
    MOST_FIELDS = 64
    MOST_TRANSITIONS = 4096
    SHAPES_ON_TRUST = 2048  # After a family has made this many, a new shape has to be wanted twice.
    RECENT_SHAPES = 64
    SIGHTINGS = 256

cdef uint64_t shapes_made = 0


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class ShapeFamily:
    """What the shapes that grew from one empty shape share."""
    cdef object owner
    # The empty shape, the dictionary's, and then the newest, which outlive their instances for a while.
    # Every cycle among shapes passes through this list.
    cdef list kept
    cdef uint64_t made
    cdef uint16_t sightings[SIGHTINGS]


@cython.final
@cython.no_gc_clear
cdef class Shape:
    """The names of an object's fields, in order. `Shape(owner)` is the empty shape of a new family."""
    cdef readonly uint32_t id  # From 1, and never used twice.
    cdef uint32_t count  # Of the values that an instance holds. A dictionary is one value.
    cdef readonly bint is_dictionary
    cdef ShapeFamily family
    cdef Shape parent
    cdef dict indexes
    cdef dict transitions  # Weak references, by the name that is added.
    cdef dict targets  # Those of the rules that this keeps them for, by weak references to the rules.
    cdef Py_ssize_t sweep_at
    cdef object __weakref__

    def __cinit__(self, owner=None, /):
        cdef uint64_t number = fs_add_word(&shapes_made, 1)
        if number >> 32:
            raise OverflowError("this process has used up its 2**32 shapes")
        self.id, self.transitions, self.targets, self.sweep_at = number, {}, {}, 8
        if type(owner) is ShapeFamily:
            self.family = owner
            return
        self.indexes, self.family = {}, ShapeFamily.__new__(ShapeFamily)
        cdef Shape dictionary = Shape.__new__(Shape, self.family)
        dictionary.indexes, dictionary.count, dictionary.is_dictionary = {}, 1, True
        self.family.owner, self.family.kept = owner, [self, dictionary]

    @staticmethod
    def of(Shaped instance not None, /):
        """The shape that `instance` has now."""
        return shape_of(instance)

    @property
    def owner(self):
        """What the family was made for, such as a guest's class."""
        return self.family.owner

    @property
    def names(self):
        """The names of the fields, in the order that they were added. A dictionary's shape has none."""
        return tuple(self.indexes)

    def index(self, name, /):
        """The position of the field among an instance's values, or None."""
        return self.indexes.get(field_name(name))

    def adding(self, name, /):
        """The shape that an instance of this one has once `name` is set."""
        name = field_name(name)
        return self if self.is_dictionary or name in self.indexes else grown(self, name, True)

    def __repr__(self):
        fields = "a dictionary" if self.is_dictionary else f"({', '.join(self.indexes)})"
        return f"<shape {self.id}: {fields}>"


cdef inline str field_name(object name):
    """An exact str, so that no look-up runs Python code."""
    if likely(type(name) is str):
        return <str>name
    if not isinstance(name, str):
        raise TypeError(f"the name of a field must be a str, not {name!r}")
    return PyUnicode_FromObject(name)


cdef inline Shape empty_shape(Shape shape):
    return <Shape>shape.family.kept[0]


cdef Shape grown(Shape shape, str name, bint will_recur):
    """The shape with one more field, or the dictionary's if that shape would not pay."""
    cdef ShapeFamily family = shape.family
    known = shape.transitions.get(name)
    cdef Shape child = None if known is None else referent_or_none(<PyObject*>known)
    if child is not None:
        return child
    if shape.count == MOST_FIELDS or not (will_recur or seems_to_recur(shape, name)) or not has_room_to_grow(shape):
        return <Shape>family.kept[1]
    child = Shape.__new__(Shape, family)
    child.parent, child.count, child.indexes = shape, shape.count + 1, shape.indexes.copy()
    child.indexes[name] = shape.count
    shape.transitions[name] = PyWeakref_NewRef(child, None)
    cdef Py_ssize_t place = 2 + fs_add_word(&family.made, 1) % RECENT_SHAPES
    if len(family.kept) < 2 + RECENT_SHAPES:
        family.kept.append(child)
    else:
        family.kept[place] = child
    return child


cdef bint seems_to_recur(Shape shape, str name) except -1:
    """Keys that are data, such as the words of a text, would each get a shape that no other object shares."""
    if fs_load_word(&shape.family.made) < SHAPES_ON_TRUST:
        return True
    cdef uint64_t key = mix(mix(0, shape.id), hash(name))
    cdef uint16_t* sighting = &shape.family.sightings[(key >> 16) % SIGHTINGS]
    cdef bint seen = sighting[0] == <uint16_t>key
    sighting[0] = <uint16_t>key
    return seen


cdef bint has_room_to_grow(Shape shape) except -1:
    """Forgets dead transitions, once in as many calls as there are live ones."""
    shape.sweep_at -= 1
    if shape.sweep_at <= 0:
        for name, known in shape.transitions.copy().items():
            if is_dead(<PyObject*>known):
                shape.transitions.pop(name, None)
        shape.sweep_at = 8 + len(shape.transitions)
    return len(shape.transitions) < MOST_TRANSITIONS


cdef Shape NO_FIELDS = Shape()
