/* Where machine code finds things in CPython's objects. */
#ifndef FASTSITE_NATIVE_LAYOUT_H
#define FASTSITE_NATIVE_LAYOUT_H

#include "compat.h"

#if defined(Py_GIL_DISABLED) || PY_BIG_ENDIAN
#define FS_COUNTS_IN_LINE 0
#define FS_COUNT_OFFSET 0
#else
#define FS_COUNTS_IN_LINE 1
#define FS_COUNT_OFFSET offsetof(PyObject, ob_refcnt)
#endif

/* A debug build keeps a total of all counts, and AddressSanitizer sees only what compiled C touches. Machine code then has
 * all its usual forms, but changes a count by a call. */
#if !FS_COUNTS_IN_LINE || defined(Py_REF_DEBUG) || defined(__SANITIZE_ADDRESS__)
#define FS_CALLS_TO_COUNT 1
#else
#define FS_CALLS_TO_COUNT 0
#endif

#if PY_VERSION_HEX >= 0x030C0000
#define FS_INT_HEAD long_value.lv_tag
#define FS_INT_DIGITS long_value.ob_digit
#define FS_INT_SIGN_BITS _PyLong_NON_SIZE_BITS
#define fs_is_immortal(obj) _Py_IsImmortal(obj)
#else
#define FS_INT_HEAD ob_base.ob_size
#define FS_INT_DIGITS ob_digit
#define FS_INT_SIGN_BITS 0
#define fs_is_immortal(obj) 0
#endif

#if PY_VERSION_HEX < 0x030C0000
/* Making a container may run the collector at once. Later versions leave that to the eval breaker.
 * One helper may make two: the iterator of a dict's items comes with a tuple. */
static inline int fs_collection_is_due(void) {
    struct _gc_runtime_state *gc = &fs_thread_state()->interp->gc;
    int threshold = gc->generations[0].threshold;
    return gc->enabled && threshold && gc->generations[0].count + 2 > threshold && !gc->collecting;
}
#else
#define fs_collection_is_due() 0
#endif

/* An int of one digit that is not among the cached ones. */
#define fs_fits_one_digit(number) (!fs_is_cached_int(number) && fs_magnitude(number) < PyLong_BASE)

static inline int fs_has_one_digit(PyObject *obj) {
    Py_ssize_t head = ((PyLongObject *)obj)->FS_INT_HEAD;
    return (FS_INT_SIGN_BITS ? head >> FS_INT_SIGN_BITS : Py_ABS(head)) == 1;
}

static inline PyObject *fs_write_digit(PyObject *obj, int64_t number) {
    ((PyLongObject *)obj)->FS_INT_HEAD = FS_INT_SIGN_BITS ? 1 << FS_INT_SIGN_BITS | (number < 0) << 1 : number < 0 ? -1 : 1;
    ((PyLongObject *)obj)->FS_INT_DIGITS[0] = (digit)fs_magnitude(number);
    return obj;
}

/* Most strings that differ do so at once. An empty one has its terminator there. */
static inline int64_t fs_order_ascii(PyObject *left, PyObject *right) {
    const char *first = (const char *)((PyASCIIObject *)left + 1), *second = (const char *)((PyASCIIObject *)right + 1);
    Py_ssize_t length = PyUnicode_GET_LENGTH(left), other = PyUnicode_GET_LENGTH(right);
    int order = first[0] != second[0] ? first[0] - second[0] : memcmp(first, second, Py_MIN(length, other));
    return order ? order : length - other;
}

static inline int fs_compares_by_identity(PyTypeObject *type) {
    return type->tp_richcompare == PyBaseObject_Type.tp_richcompare || type == Py_TYPE(Py_None);
}

/* NULL, perhaps with no error, for a range that is invalid or near the limits of a long. */
static PyObject *fs_new_range_iterator(int64_t start, int64_t stop, int64_t step) {
    if (step == 0 || (fs_magnitude(start) | fs_magnitude(stop) | fs_magnitude(step)) > LONG_MAX / 4) return NULL;
    fs_range_iterator *range = PyObject_New(fs_range_iterator, &PyRangeIter_Type);
    if (range == NULL) return NULL;
    int64_t distance = step > 0 ? stop - start : start - stop, stride = step > 0 ? step : -step;
    range->start = (long)start, range->step = (long)step;
    range->length = distance <= 0 ? 0 : (long)(stride == 1 ? distance : (distance - 1) / stride + 1);
#if PY_VERSION_HEX < 0x030C0000
    range->index = 0;
#endif
    return (PyObject *)range;
}

typedef struct {
    PyObject_HEAD
    Py_ssize_t index;
    PyObject *iterator;
} fs_enumerate;

#define fs_layout_in(table) fs_layout_of(fs_keys_in(table))

/* The slots of the index that a search for a missing string visits among FS_STR_KEYS, in turn. */
typedef struct {
    size_t slot, perturb;
} fs_search;

static inline Py_ssize_t fs_search_on(PyObject *table, fs_search *search, Py_ssize_t *place, int *bits, Py_ssize_t *key) {
    fs_dict_keys *keys = fs_keys_in(table);
    size_t slot = search->slot & (((size_t)1 << keys->log2_size) - 1);
    int width = 1 << (keys->log2_index_bytes - keys->log2_size);
    char *found = (char *)(keys + 1) + slot * width;
    Py_ssize_t index = width == 1 ? *(int8_t *)found : width == 2 ? *(int16_t *)found : *(int32_t *)found;
    *place = found - (char *)keys, *bits = 8 * width, *key = (char *)(fs_entries_of(keys) + index) - (char *)keys;
    search->perturb >>= 5, search->slot = slot * 5 + search->perturb + 1;
    return index;
}

typedef struct {
    const char *name;
    Py_ssize_t value;
} fs_layout_fact;

static const fs_layout_fact fs_layout_facts[] = {
    {"counts_in_line", FS_COUNTS_IN_LINE},
    {"calls_to_count", FS_CALLS_TO_COUNT},
    {"count", FS_COUNT_OFFSET},
    {"object_class", offsetof(PyObject, ob_type)},
    {"object_size", offsetof(PyVarObject, ob_size)},
    {"int_head", offsetof(PyLongObject, FS_INT_HEAD)},
    {"int_digits", offsetof(PyLongObject, FS_INT_DIGITS)},
    {"int_sign_bits", FS_INT_SIGN_BITS},
    {"digit_bits", 8 * sizeof(digit)},
    {"float_value", offsetof(PyFloatObject, ob_fval)},
    {"str_length", offsetof(PyASCIIObject, length)},
    {"str_state", PY_VERSION_HEX < 0x030C0000 ? offsetof(PyASCIIObject, state) : 0}, /* whose top bit is "ready" */
    {"dict_length", offsetof(PyDictObject, ma_used)},
    {"dict_keys", offsetof(PyDictObject, ma_keys)},
    {"list_items", offsetof(PyListObject, ob_item)},
    {"list_capacity", offsetof(PyListObject, allocated)},
    {"tuple_items", offsetof(PyTupleObject, ob_item)},
    {"bytes_data", offsetof(PyBytesObject, ob_sval)},
    {"cell_content", offsetof(PyCellObject, ob_ref)},
    {"method_function", offsetof(PyMethodObject, im_func)},
    {"method_receiver", offsetof(PyMethodObject, im_self)},
    {"referent", offsetof(PyWeakReference, wr_object)},
    {"builtin_definition", offsetof(PyCFunctionObject, m_ml)},
    {"list_flag", Py_TPFLAGS_LIST_SUBCLASS},
    {"class_tag", offsetof(PyTypeObject, tp_version_tag)},
    {"class_flags", offsetof(PyTypeObject, tp_flags)},
    {"immutable_type_flag", Py_TPFLAGS_IMMUTABLETYPE},
    {"breaker_bits", 8 * sizeof(fs_breaker)},
    {"class_get", offsetof(PyTypeObject, tp_descr_get)},
    {"class_keys", offsetof(PyHeapTypeObject, ht_cached_keys)},
    {"collected_flag", Py_TPFLAGS_HAVE_GC},
    {"heap_type_flag", Py_TPFLAGS_HEAPTYPE},
    {"metaclass_flag", Py_TPFLAGS_TYPE_SUBCLASS},
    {"collects_on_allocation", PY_VERSION_HEX < 0x030C0000},
    /* The rest are as in layouts.h. */
    {"members_outlive_tags", FS_MEMBERS_OUTLIVE_TAGS},
    {"wrapped_function", sizeof(PyObject)},
    {"keys_layout", offsetof(fs_dict_keys, log2_index_bytes)},
    {"keys_count", offsetof(fs_dict_keys, count)},
#if PY_VERSION_HEX >= 0x030E0000
    {"dict_watchers", offsetof(PyDictObject, _ma_watcher_tag)},
#else
    {"dict_watchers", 0},
#endif
    {"managed_dict", -3 * (int)sizeof(PyObject *)},
    {"values_are_inline", PY_VERSION_HEX >= 0x030D0000},
    {"values_are_tagged", PY_VERSION_HEX >= 0x030C0000},
    {"values_pointer", (PY_VERSION_HEX >= 0x030C0000 ? -3 : -4) * (int)sizeof(PyObject *)},
    {"values_valid", offsetof(fs_inline_values, valid)},
    {"values_capacity", -(int)offsetof(fs_inline_values, values)},
    {"values_size", PY_VERSION_HEX >= 0x030D0000 ? 1 - (int)offsetof(fs_inline_values, values) : -2},
    {"iterator_index", offsetof(fs_sequence_iterator, index)},
    {"iterator_sequence", offsetof(fs_sequence_iterator, sequence)},
    {"enumerate_index", offsetof(fs_enumerate, index)},
    {"enumerate_iterator", offsetof(fs_enumerate, iterator)},
#if PY_VERSION_HEX < 0x030C0000
    {"range_index", offsetof(fs_range_iterator, index)},
#else
    {"range_index", 0},
#endif
    {"range_start", offsetof(fs_range_iterator, start)},
    {"range_step", offsetof(fs_range_iterator, step)},
    {"range_length", offsetof(fs_range_iterator, length)},
    {NULL, 0},
};

#endif
