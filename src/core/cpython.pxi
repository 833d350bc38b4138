# What the core uses of CPython and of our private headers.

cimport cython
from cpython.object cimport PyObject, PyTypeObject, visitproc
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t

cdef extern from "Python.h":
    ctypedef PyObject* const* Arguments "PyObject *const *"
    ctypedef PyObject* (*vectorcallfunc)(PyObject*, Arguments, size_t, PyObject*) noexcept
    size_t PY_VECTORCALL_ARGUMENTS_OFFSET
    Py_ssize_t PyVectorcall_NARGS(size_t nargsf)

    ctypedef struct FloatObject "PyFloatObject":
        double ob_fval

    # These take raw pointers, so that a hot path counts references only where it says so.
    PyTypeObject* type_of "Py_TYPE"(PyObject*)
    void incref "Py_INCREF"(PyObject*)
    void decref "Py_DECREF"(PyObject*)
    void xdecref "Py_XDECREF"(PyObject*)
    PyObject* new_ref "Py_NewRef"(PyObject*)
    Py_ssize_t reference_count "Py_REFCNT"(PyObject*)
    void set_reference_count "Py_SET_REFCNT"(PyObject*, Py_ssize_t)
    bint is_class "PyType_Check"(PyObject*)
    bint is_function "PyFunction_Check"(PyObject*)
    bint is_subtype "PyType_IsSubtype"(PyTypeObject*, PyTypeObject*)
    PyObject* class_member "_PyType_Lookup"(PyTypeObject*, PyObject* name)
    PyObject* raise_no_memory "PyErr_NoMemory"()
    PyObject* new_float "PyFloat_FromDouble"(double)
    double float_value "PyFloat_AS_DOUBLE"(PyObject*)
    PyObject* concatenate_strs "PyUnicode_Concat"(PyObject*, PyObject*)
    int order_of_strs "PyUnicode_Compare"(PyObject*, PyObject*)
    Py_ssize_t tuple_size "PyTuple_GET_SIZE"(PyObject*)
    PyObject* tuple_item "PyTuple_GET_ITEM"(PyObject*, Py_ssize_t)

cdef extern from *:
    bint likely(bint)
    bint unlikely(bint)
    # Hands a new reference, or NULL for an error, over to Cython.
    object take_over "(PyObject *)"(PyObject* new_reference)

cdef extern from "compat.h":
    bint FS_FREE_THREADED
    int fs_enable_vectorcall(object cls, Py_ssize_t offset) except -1
    void fs_call_as_method(object cls)
    PyObject* fs_call(PyObject* callable, Arguments args, size_t nargsf, PyObject* kwnames)
    PyObject* fs_call_borrowed(PyObject* callable, Arguments args, size_t nargsf, PyObject* kwnames)
    PyObject* fs_call_function(PyObject* function, Arguments args, size_t nargsf, PyObject* kwnames)
    void fs_check_frame_layout()
    object call_object "fs_call"(PyObject* callable, Arguments args, size_t nargsf, PyObject* kwnames)
    unsigned int fs_raw_tag(PyTypeObject*)
    unsigned int fs_tag(PyTypeObject*)
    unsigned int fs_assign_tag(PyTypeObject*, object any_interned_name)
    dict fs_class_dict(PyTypeObject*)
    bint fs_method_cache_agrees(PyTypeObject*, object name, PyObject* member)
    int fs_visit(PyObject* obj, visitproc visit, void* state)
    int fs_traverse(PyObject* obj, visitproc visit, void* state)
    int fs_lowest_bit(uint64_t bits)
    uint64_t* fs_abc_counter(object abc_module, uint64_t token)
    void fs_seal_class(object cls)
    Py_ssize_t fs_member_offset(object cls, const char* name)
    bint fs_read_small_int(PyObject* obj, int64_t* out)
    int fs_find_cached_ints() except -1
    PyObject* fs_new_int(int64_t number)
    bint fs_suits_roomy_int(int64_t number)
    PyObject* fs_new_roomy_int(int64_t number)
    PyObject* fs_write_int(PyObject* roomy_int, int64_t number)
    bint fs_read_small_index(PyObject* obj, size_t* out)
    void fs_incref_times(PyObject* obj, Py_ssize_t times)
    bint fs_refers_to(PyObject* ref, PyObject* obj)
    PyObject* fs_referent(PyObject* ref)
    PyObject* fs_referent_or_stray(PyObject* ref, PyObject** stray)
    void fs_share_if_foreign(PyObject* obj)
    bint fs_may_call_unowned(PyObject* callable)
    vectorcallfunc fs_vectorcall_of(PyObject* callable)
    PyObject* fs_vectorcall(PyObject* callable, Arguments args, size_t nargsf, PyObject* kwnames)

cdef extern from "threads.h":
    int* fs_begin_read()
    void fs_end_read(int* readers)
    bint fs_try_write()
    void fs_begin_write()
    void fs_end_reorder()
    void fs_end_write()
    void* fs_load(void* place)
    void fs_store(void* place, void* value)
    uint64_t fs_load_word(uint64_t* place)
    void fs_store_word(uint64_t* place, uint64_t value)
    uint64_t fs_add_word(uint64_t* place, uint64_t amount)
    int* fs_countdown(int* own)

cdef extern from "stack.h":
    bint fs_stack_is_low()
    bint fs_stack_is_surely_fine()
    PyObject* fs_raise_stack_overflow() except NULL

fs_check_frame_layout()


cdef inline Py_ssize_t offset_in(object instance, void* field) noexcept:
    return <char*>field - <char*><PyObject*>instance


cdef inline Arguments items_of(object list_or_tuple) noexcept:
    return <Arguments>PySequence_Fast_ITEMS(list_or_tuple)


cdef dict keywords_of(Arguments args, Py_ssize_t nargs, PyObject* kwnames):
    return {} if kwnames == NULL else {name: <object>args[nargs + i] for i, name in enumerate(<tuple>kwnames)}


cdef inline int check_stack() except -1:
    if unlikely(fs_stack_is_low()):
        fs_raise_stack_overflow()
    return 0
