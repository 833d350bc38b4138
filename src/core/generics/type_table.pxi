# TypeTable: a weak map from a row of objects, compared by address, to one object. It is read without a lock.
#
# The table owns neither keys nor values. A value must keep its keys alive: then an address that matches in an entry
# whose value lives is the same object.

from cpython.weakref cimport PyWeakref_NewRef
from libc.stdlib cimport calloc, free, malloc

cdef enum:
    LEAST_BUCKETS = 8

cdef struct TypeEntry:
    TypeEntry* next
    PyObject* ref
    uint64_t hash
    Py_ssize_t count
    PyObject* keys[1]

cdef struct TypeBuckets:
    size_t mask
    TypeEntry* heads[1]


@cython.final
@cython.internal
cdef class TypeTable:
    cdef TypeBuckets* buckets
    cdef size_t entries

    def __cinit__(self) -> None:
        self.buckets = new_buckets(LEAST_BUCKETS)
        if self.buckets == NULL:
            raise MemoryError

    def __dealloc__(self) -> None:
        # It is empty, since each entry holds the table through its callback.
        free(self.buckets)


@cython.final
@cython.internal
cdef class ForgetEntry:
    """The callback of an entry's weak reference."""

    cdef TypeTable table
    cdef uint64_t hash

    def __call__(self, ref: object) -> None:
        if self.table is not None:
            remove_entry(self.table, self.hash, <PyObject*>ref)


cdef TypeBuckets* new_buckets(size_t count) noexcept:
    cdef TypeBuckets* buckets = <TypeBuckets*>calloc(1, sizeof(TypeBuckets) + count * sizeof(TypeEntry*))
    if buckets != NULL:
        buckets.mask = count - 1
    return buckets


cdef inline uint64_t hash_addresses(Arguments keys, Py_ssize_t count) noexcept:
    cdef uint64_t mixed = 0
    cdef Py_ssize_t i
    for i in range(count):
        mixed = mix(mixed, <uintptr_t>keys[i])
    return mixed


cdef inline TypeEntry** bucket_for(TypeBuckets* buckets, uint64_t hash) noexcept:
    return &buckets.heads[hash & buckets.mask]


cdef inline PyObject* find_in_section(TypeTable table, Arguments keys, Py_ssize_t count, PyObject** stray) noexcept:
    cdef TypeBuckets* buckets = <TypeBuckets*>fs_load(&table.buckets)
    cdef TypeEntry* entry = <TypeEntry*>fs_load(bucket_for(buckets, hash_addresses(keys, count)))
    cdef PyObject* value
    cdef Py_ssize_t same
    while entry != NULL:
        if entry.count == count:
            same = 0
            while same < count and entry.keys[same] == keys[same]:
                same += 1
            if same == count:
                value = fs_referent_or_stray(entry.ref, stray)
                if value != NULL or stray[0] != NULL:
                    return value
        entry = <TypeEntry*>fs_load(&entry.next)
    return NULL


cdef inline PyObject* table_find(TypeTable table, Arguments keys, Py_ssize_t count) noexcept:
    """A new reference, or NULL. It may miss while another thread resizes the table; table_setdefault never does."""
    cdef PyObject* stray = NULL
    cdef int* readers = fs_begin_read()
    cdef PyObject* value = find_in_section(table, keys, count, &stray)
    fs_end_read(readers)
    xdecref(stray)
    return value


cdef object table_get(TypeTable table, tuple keys):
    cdef PyObject* value = table_find(table, items_of(keys), len(keys))
    return None if value == NULL else take_over(value)


cdef object table_setdefault(TypeTable table, tuple keys, object value):
    cdef Py_ssize_t count = len(keys)
    cdef ForgetEntry forget = ForgetEntry.__new__(ForgetEntry)
    forget.table, forget.hash = table, hash_addresses(items_of(keys), count)
    ref = PyWeakref_NewRef(value, forget)
    cdef TypeEntry* entry = <TypeEntry*>malloc(sizeof(TypeEntry) + count * sizeof(PyObject*))
    if entry == NULL:
        raise MemoryError
    entry.ref, entry.hash, entry.count = <PyObject*>ref, forget.hash, count
    memcpy(entry.keys, items_of(keys), count * sizeof(PyObject*))

    cdef TypeBuckets* retired = NULL
    cdef PyObject* stray = NULL
    fs_begin_write()
    cdef PyObject* earlier = find_in_section(table, items_of(keys), count, &stray)
    while stray != NULL:
        fs_end_reorder()
        decref(stray)
        stray = NULL
        fs_begin_write()
        earlier = find_in_section(table, items_of(keys), count, &stray)
    if earlier == NULL:
        incref(entry.ref)
        link_entry(table.buckets, entry)
        table.entries += 1
        retired = fit_buckets(table)
    fs_end_write()
    free(retired)
    if earlier == NULL:
        return value
    free(entry)
    return take_over(earlier)


cdef inline void link_entry(TypeBuckets* buckets, TypeEntry* entry) noexcept:
    cdef TypeEntry** head = bucket_for(buckets, entry.hash)
    fs_store(&entry.next, head[0])
    fs_store(head, entry)


cdef TypeBuckets* fit_buckets(TypeTable table) noexcept:
    """Keeps four to thirty-two buckets for each entry, memory permitting. Returns the old ones if it replaced them."""
    cdef TypeBuckets* old = table.buckets
    cdef size_t count = old.mask + 1, i
    cdef TypeEntry* entry
    cdef TypeEntry* following
    if table.entries * 4 > count:
        count *= 2
    elif table.entries * 32 < count and count > LEAST_BUCKETS:
        count //= 2
    else:
        return NULL
    cdef TypeBuckets* buckets = new_buckets(count)
    if buckets == NULL:
        return NULL
    for i in range(old.mask + 1):
        entry = old.heads[i]
        while entry != NULL:
            following = entry.next
            link_entry(buckets, entry)
            entry = following
    fs_store(&table.buckets, buckets)
    return old


cdef void remove_entry(TypeTable table, uint64_t hash, PyObject* ref) noexcept:
    cdef TypeBuckets* retired = NULL
    fs_begin_write()
    cdef TypeEntry** place = bucket_for(table.buckets, hash)
    while place[0] != NULL and place[0].ref != ref:
        place = &place[0].next
    cdef TypeEntry* entry = place[0]
    if entry != NULL:
        fs_store(place, entry.next)
        table.entries -= 1
        retired = fit_buckets(table)
    fs_end_write()
    free(retired)
    if entry != NULL:
        free(entry)
        decref(ref)


cdef list table_refs(TypeTable table):
    """The weak references of all entries."""
    cdef size_t count = 0, i
    cdef TypeEntry* entry
    fs_begin_write()
    cdef PyObject** refs = <PyObject**>malloc((table.entries + 1) * sizeof(PyObject*))
    if refs != NULL:
        for i in range(table.buckets.mask + 1):
            entry = table.buckets.heads[i]
            while entry != NULL:
                refs[count] = new_ref(entry.ref)
                count += 1
                entry = entry.next
    fs_end_reorder()
    if refs == NULL:
        raise MemoryError
    try:
        return [<object>refs[i] for i in range(count)]
    finally:
        for i in range(count):
            decref(refs[i])
        free(refs)


cdef list table_values(TypeTable table):
    values = [ref() for ref in table_refs(table)]
    return [value for value in values if value is not None]


cdef int table_forget(TypeTable table, object value=None) except -1:
    """Removes the entry for `value`, or every entry."""
    for ref in table_refs(table):
        forget = ref.__callback__
        if forget is not None and (value is None or ref() is value):
            forget(ref)
    return 0
