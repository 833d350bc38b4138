/* The part of compat.h that knows how CPython lays out instances, dicts, descriptors and iterators. Little of that is
 * public, so whoever uses these must try them on samples first. */
#ifndef FASTSITE_LAYOUTS_H
#define FASTSITE_LAYOUTS_H

/* ---- Members of classes ---- */

/* Whether reading an attribute begins as `object` would. A class with __getattr__ does, and so does a module. */
static int fs_reads_generically(PyTypeObject *type, PyObject *getattribute_name) {
    if (type->tp_getattro == PyObject_GenericGetAttr || type == &PyModule_Type) return 1;
    return type->tp_flags & Py_TPFLAGS_HEAPTYPE &&
           _PyType_Lookup(type, getattribute_name) == _PyType_Lookup(&PyBaseObject_Type, getattribute_name);
}

/* Which word of an instance of `type` a descriptor stands for, or 0 if it is not a plain slot. */
static Py_ssize_t fs_slot_index(PyTypeObject *type, PyObject *descriptor, int for_writing) {
    if (!Py_IS_TYPE(descriptor, &PyMemberDescr_Type) || !PyType_IsSubtype(type, PyDescr_TYPE(descriptor))) return 0;
    PyMemberDef *member = ((PyMemberDescrObject *)descriptor)->d_member;
    if (member->type != T_OBJECT_EX || member->flags & ~(for_writing ? 0 : READONLY)) return 0;
    return member->offset / sizeof(PyObject *);
}

/* Whether the class says nothing of the truth of its instances. */
static inline int fs_is_always_true(PyTypeObject *type) {
    return !(type->tp_as_number && type->tp_as_number->nb_bool) &&
           !(type->tp_as_mapping && type->tp_as_mapping->mp_length) &&
           !(type->tp_as_sequence && type->tp_as_sequence->sq_length);
}

/* The getter of a property, or the function in a classmethod or staticmethod. Borrowed, or NULL. */
#define fs_wrapped_function(descriptor) (*(PyObject **)((descriptor) + 1))

/* Before 3.13 a write to a class releases the old member first, so a finalizer can run while the tag still holds. A
 * function or descriptor leaves the collector's lists before that, and its memory is freed after. */
#define FS_MEMBERS_OUTLIVE_TAGS (PY_VERSION_HEX >= 0x030D0000)
#define fs_is_still_tracked(obj) (FS_MEMBERS_OUTLIVE_TAGS || ((uintptr_t *)(obj))[-2] != 0)

#define fs_has_instance_attributes(type) ((type)->tp_dictoffset || (type)->tp_flags & Py_TPFLAGS_MANAGED_DICT)
#define fs_has_findable_dict(type) ((type)->tp_dictoffset > 0 || (type)->tp_flags & Py_TPFLAGS_MANAGED_DICT)

/* ---- Dicts ---- */

#if !defined(Py_GIL_DISABLED) && PY_VERSION_HEX < 0x03100000 && SIZEOF_VOID_P == 8
#define FS_READS_LAYOUTS 1
#else
#define FS_READS_LAYOUTS 0
#endif

enum { FS_ANY_KEYS, FS_STR_KEYS, FS_SHARED_KEYS };

typedef struct {
    Py_ssize_t references;
    uint8_t log2_size, log2_index_bytes, kind;
    uint32_t version;
    Py_ssize_t usable, count;
} fs_dict_keys;

typedef struct {
    PyObject *key, *value;
} fs_dict_entry;

#define fs_keys_in(table) ((fs_dict_keys *)((PyDictObject *)(table))->ma_keys)
#define fs_entries_of(keys) ((fs_dict_entry *)((char *)((keys) + 1) + ((size_t)1 << (keys)->log2_index_bytes)))
#define fs_layout_of(keys) ((uint16_t)((keys)->log2_index_bytes | (keys)->kind << 8))

/* Whether all the keys are exact strings, so that looking one up runs no __eq__. */
#define fs_is_plain_dict(table) (FS_READS_LAYOUTS && fs_keys_in(table)->kind != FS_ANY_KEYS)

/* The entry of a string that has the hash of `name`, whose hash is known, among FS_STR_KEYS. NULL if none has. */
static inline fs_dict_entry *fs_probe(fs_dict_keys *keys, PyObject *name) {
    size_t hash = ((PyASCIIObject *)name)->hash, mask = ((size_t)1 << keys->log2_size) - 1;
    for (size_t i = hash & mask, perturb = hash;; perturb >>= 5, i = (i * 5 + perturb + 1) & mask) {
        Py_ssize_t index = keys->log2_size < 8    ? ((int8_t *)(keys + 1))[i]
                           : keys->log2_size < 16 ? ((int16_t *)(keys + 1))[i]
                           : keys->log2_size < 32 ? ((int32_t *)(keys + 1))[i]
                                                  : ((int64_t *)(keys + 1))[i];
        if (index == -1) return NULL;
        if (index >= 0 && (size_t)((PyASCIIObject *)fs_entries_of(keys)[index].key)->hash == hash)
            return fs_entries_of(keys) + index;
    }
}

/* For a constant count of at most 8, which the compiler does not always do in line as a memcmp. */
static inline int fs_same_bytes(const char *x, const char *y, size_t count) {
    uint64_t first = 0, second = 0;
    memcpy(&first, x, count);
    memcpy(&second, y, count);
    return first == second;
}

/* Short text takes a few overlapping loads, and no call. */
static inline int fs_same_data(const char *x, const char *y, size_t size) {
    if (size < 4) return size == 0 || ((x[0] == y[0]) & (x[size / 2] == y[size / 2]) & (x[size - 1] == y[size - 1]));
    if (size <= 8) return fs_same_bytes(x, y, 4) & fs_same_bytes(x + size - 4, y + size - 4, 4);
    if (size <= 16) return fs_same_bytes(x, y, 8) & fs_same_bytes(x + size - 8, y + size - 8, 8);
    return !memcmp(x, y, size);
}

#define fs_are_ascii(a, b) (PyUnicode_IS_COMPACT_ASCII(a) && PyUnicode_IS_COMPACT_ASCII(b))
#define fs_ascii_data(text) ((const char *)((PyASCIIObject *)(text) + 1))

/* Whether two exact strings are equal; -1 if one is not compact, which is rare. */
static inline int fs_same_text(PyObject *a, PyObject *b) {
    size_t size = ((PyASCIIObject *)a)->length;
    int same_size = size == (size_t)((PyASCIIObject *)b)->length;
    if (fs_are_ascii(a, b)) return same_size && fs_same_data(fs_ascii_data(a), fs_ascii_data(b), size);
    if (!PyUnicode_IS_COMPACT(a) || !PyUnicode_IS_COMPACT(b)) return -1;
    return same_size && PyUnicode_Compare(a, b) == 0;
}

/* Whether one compact string begins, or ends, with another. */
static inline int fs_has_affix(PyObject *text, PyObject *affix, int at_end) {
    Py_ssize_t size = PyUnicode_GET_LENGTH(affix), rest = PyUnicode_GET_LENGTH(text) - size;
    if (!fs_are_ascii(text, affix)) return PyUnicode_Tailmatch(text, affix, 0, PY_SSIZE_T_MAX, at_end ? 1 : -1) == 1;
    return rest >= 0 && fs_same_data(fs_ascii_data(text) + (at_end ? rest : 0), fs_ascii_data(affix), size);
}

/* For an exact str. Borrowed; NULL if it is missing or the dict is not plain. */
static inline PyObject *fs_plain_dict_item(PyObject *table, PyObject *key) {
    return fs_is_plain_dict(table) ? PyDict_GetItemWithError(table, key) : NULL;
}

static Py_NO_INLINE PyObject *fs_find_record_item(PyObject *table, PyObject *key, uint8_t *position) {
    fs_dict_keys *keys = fs_keys_in(table);
    if (FS_READS_LAYOUTS && keys->kind == FS_STR_KEYS && ((PyASCIIObject *)key)->hash != -1) {
        fs_dict_entry *entry = fs_probe(keys, key);
        if (entry == NULL) return NULL;
        *position = (uint8_t)(entry - fs_entries_of(keys));
        if (entry->key == key || fs_same_text(entry->key, key) == 1) return entry->value;
    }
    return fs_plain_dict_item(table, key);
}

/* The same, but it first tries the position at which the last dict had the key. The records of a stream have their keys
 * in one order, though each may have strings of its own for them. */
static inline PyObject *fs_record_item(PyObject *table, PyObject *key, uint8_t *position) {
    fs_dict_keys *keys = fs_keys_in(table);
    if (FS_READS_LAYOUTS && keys->kind == FS_STR_KEYS && *position < keys->count) {
        fs_dict_entry *entry = fs_entries_of(keys) + *position;
        if (entry->key == key || (entry->key != NULL && fs_same_text(entry->key, key) == 1)) return entry->value;
    }
    return fs_find_record_item(table, key, position);
}

static inline int fs_dict_surely_lacks(PyObject *table, PyObject *name) {
    return fs_keys_in(table)->kind == FS_STR_KEYS && fs_probe(fs_keys_in(table), name) == NULL;
}

/* A hint is the layout of a dict's keys in its low half, and the index of a word among them in its high half. It may be
 * tried on any dict: the layout fixes the size of the block, and unused entries are zeroed. Zero is no hint. */
static uint32_t fs_dict_hint(PyObject *table, PyObject *name) {
    fs_dict_keys *keys = fs_keys_in(table);
    fs_dict_entry *entry = keys->kind == FS_STR_KEYS && PyObject_Hash(name) != -1 ? fs_probe(keys, name) : NULL;
    if (entry == NULL || entry->key != name || (PyObject **)entry - (PyObject **)keys > INT16_MAX) return 0;
    return (uint32_t)((PyObject **)entry - (PyObject **)keys) << 16 | fs_layout_of(keys);
}

/* Where the dict keeps the value of this very string, or NULL if the hint is wrong. */
static inline PyObject **fs_follow_hint(PyObject *table, PyObject *name, uint32_t hint) {
    fs_dict_keys *keys = fs_keys_in(table);
    fs_dict_entry *entry = (fs_dict_entry *)((PyObject **)keys + (hint >> 16));
    return fs_layout_of(keys) == (uint16_t)hint && entry->key == name ? &entry->value : NULL;
}

/* Whether a value may be replaced in place: no watcher must be told, and the collector already follows the dict. */
static inline int fs_dict_takes_quiet_writes(PyObject *table) {
#if PY_VERSION_HEX >= 0x030E0000
    return !(((PyDictObject *)table)->_ma_watcher_tag & 0xFF);
#else
    /* These versions stamp each change, and extensions compare the stamps. */
    return (void)table, 0;
#endif
}

/* ---- Instance attributes ---- */

/* Until something asks for its __dict__, an instance keeps its attributes in an array, in the order of keys that its
 * class holds. Keys are only ever added, and an array has room for every key that its class may gain. */
static inline fs_dict_keys *fs_keys_of(PyTypeObject *type) {
#if PY_VERSION_HEX >= 0x030D0000
    const unsigned long needed = Py_TPFLAGS_HEAPTYPE | Py_TPFLAGS_INLINE_VALUES;
#else
    const unsigned long needed = Py_TPFLAGS_HEAPTYPE | Py_TPFLAGS_MANAGED_DICT;
#endif
    if (!FS_READS_LAYOUTS || (type->tp_flags & needed) != needed) return NULL;
    return (fs_dict_keys *)((PyHeapTypeObject *)type)->ht_cached_keys;
}

/* For a class that has keys. */
#define fs_key_count(type) ((int)((fs_dict_keys *)((PyHeapTypeObject *)(type))->ht_cached_keys)->count)

typedef struct {
    uint8_t capacity, size, embedded, valid;
    PyObject *values[1];
} fs_inline_values;

/* For an instance of a class that has keys: its array, or NULL if a dictionary has taken over. `size` is the basic
 * size of the class in words, which a caller that knows it has sooner than it could be loaded. */
static inline PyObject **fs_values_after(PyObject *obj, size_t size) {
    (void)size;
#if PY_VERSION_HEX >= 0x030D0000
    fs_inline_values *array = (fs_inline_values *)((PyObject **)obj + size);
    return array->valid ? array->values : NULL;
#elif PY_VERSION_HEX >= 0x030C0000
    char *tagged = ((char **)obj)[-3];
    return (uintptr_t)tagged & 1 ? (PyObject **)(tagged + 1) : NULL;
#else
    return ((PyObject ***)obj)[-4];
#endif
}

#define fs_size_in_words(obj) (Py_TYPE(obj)->tp_basicsize / sizeof(PyObject *))
#define fs_instance_values(obj) fs_values_after(obj, fs_size_in_words(obj))

/* For an instance with no array, of a class with a findable dict. Borrowed, or NULL if it has none yet. */
static inline PyObject *fs_instance_dict(PyObject *obj) {
    if (Py_TYPE(obj)->tp_flags & Py_TPFLAGS_MANAGED_DICT) return ((PyObject **)obj)[-3];
    return *(PyObject **)((char *)obj + Py_TYPE(obj)->tp_dictoffset);
}

/* The array, unless a dictionary shares it and so would have to be told of a write. */
static inline PyObject **fs_writable_values_after(PyObject *obj, size_t size) {
    return PY_VERSION_HEX >= 0x030D0000 && ((PyObject **)obj)[-3] != NULL ? NULL : fs_values_after(obj, size);
}

#define fs_writable_values(obj) fs_writable_values_after(obj, fs_size_in_words(obj))

/* Records the order in which an empty place of the array was filled. */
static inline void fs_note_new_value(PyObject **values, int index) {
#if PY_VERSION_HEX >= 0x030D0000
    fs_inline_values *array = (fs_inline_values *)(values - 1);
    ((uint8_t *)(values + array->capacity))[array->size++] = (uint8_t)index;
#else
    uint8_t *size = (uint8_t *)values - 2;
    *size += 1;
    size[-*size] = (uint8_t)index;
#endif
}

static int fs_instance_value_index(PyTypeObject *type, PyObject *name) {
    fs_dict_keys *keys = fs_keys_of(type);
    for (int i = 0; keys != NULL && i < keys->count; i++)
        if (fs_entries_of(keys)[i].key == name || PyUnicode_Compare(fs_entries_of(keys)[i].key, name) == 0) return i;
    return -1;
}

/* A borrowed reference, or NULL. */
static inline PyObject *fs_instance_value(PyObject *obj, int index) {
    PyObject **values = fs_instance_values(obj);
    return values != NULL ? values[index] : NULL;
}

/* ---- Iterators ---- */

typedef struct {
    PyObject_HEAD
    Py_ssize_t index;
    PyObject *sequence; /* NULL at the end */
} fs_sequence_iterator;

typedef struct {
    PyObject_HEAD
#if PY_VERSION_HEX < 0x030C0000
    long index;
#endif
    long start, step, length;
} fs_range_iterator;

/* Advances the iterator of a list or a tuple. Borrowed; NULL, with no effect, at the end. */
static inline PyObject *fs_next_item(PyObject *obj, int of_list) {
    fs_sequence_iterator *iterator = (fs_sequence_iterator *)obj;
    PyObject *items = iterator->sequence;
    if (items == NULL || (size_t)iterator->index >= (size_t)((PyVarObject *)items)->ob_size) return NULL;
    return (of_list ? ((PyListObject *)items)->ob_item : ((PyTupleObject *)items)->ob_item)[iterator->index++];
}

/* The number that the iterator of a range will give next, if there is one. fs_skip_number moves past it. */
static inline int fs_peek_number(PyObject *obj, int64_t *number) {
    fs_range_iterator *range = (fs_range_iterator *)obj;
#if PY_VERSION_HEX < 0x030C0000
    *number = (long)(range->start + (unsigned long)range->index * range->step);
    return range->index < range->length;
#else
    *number = range->start;
    return range->length > 0;
#endif
}

static inline void fs_skip_number(PyObject *obj) {
    fs_range_iterator *range = (fs_range_iterator *)obj;
#if PY_VERSION_HEX < 0x030C0000
    range->index++;
#else
    range->start = (long)(range->start + (unsigned long)range->step);
    range->length--;
#endif
}

/* ---- Short ASCII strings ---- */

/* A debug build keeps count of every object's birth and death, so it leaves those to CPython. */
#ifdef Py_DEBUG
#define FS_MANAGES_OBJECTS 0
#else
#define FS_MANAGES_OBJECTS FS_READS_LAYOUTS
#endif

/* For so few bytes, a call of memcpy costs more than the copying. */
static inline void fs_copy_text(char *to, const char *from, size_t count) {
    if (count >= 8) {
        for (size_t i = 0; i + 8 < count; i += 8) memcpy(to + i, from + i, 8);
        memcpy(to + count - 8, from + count - 8, 8);
    } else if (count >= 4) {
        memcpy(to, from, 4);
        memcpy(to + count - 4, from + count - 4, 4);
    } else {
        to[0] = from[0], to[count / 2] = from[count / 2], to[count - 1] = from[count - 1];
    }
}

static inline int fs_is_private_ascii(PyObject *text) {
#if PY_VERSION_HEX < 0x030C0000
    if (((PyASCIIObject *)text)->wstr != NULL) return 0;
#endif
    return Py_REFCNT(text) == 1 && ((PyASCIIObject *)text)->hash == -1 && !PyUnicode_CHECK_INTERNED(text);
}

/* The sum of two compact ASCII strings, neither empty; or NULL, with no error and no effect. If `takes_left`, this
 * consumes that reference. */
static inline PyObject *fs_join_ascii(PyObject *left, PyObject *right, int takes_left) {
    size_t before = ((PyASCIIObject *)left)->length, added = ((PyASCIIObject *)right)->length;
    size_t size = sizeof(PyASCIIObject) + before + added + 1;
    int extends = takes_left && left != right && fs_is_private_ascii(left);
    PyASCIIObject *text = extends ? PyObject_Realloc(left, size) : PyObject_Malloc(size);
    if (text == NULL) return NULL;
    if (!extends) {
        *text = (PyASCIIObject){.hash = -1, .state = {.kind = PyUnicode_1BYTE_KIND, .compact = 1, .ascii = 1}};
#if PY_VERSION_HEX < 0x030C0000
        text->state.ready = 1;
#endif
        PyObject_Init((PyObject *)text, &PyUnicode_Type);
        fs_copy_text((char *)(text + 1), (const char *)fs_ascii_data(left), before);
    }
    fs_copy_text((char *)(text + 1) + before, (const char *)fs_ascii_data(right), added + 1);
    text->length = before + added;
    if (takes_left && !extends) Py_DECREF(left);
    return (PyObject *)text;
}

#endif
