# What the interpreter alone uses of CPython and of our private headers.

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.string cimport memcpy, memset

cdef extern from "Python.h":
    ctypedef struct ExceptionState "_PyErr_StackItem":
        PyObject* exc_value
        ExceptionState* previous_item

    ctypedef struct ThreadState "PyThreadState":
        ExceptionState* exc_info

    ctypedef PyObject* (*UnaryHelper "unaryfunc")(PyObject*) noexcept

    ctypedef struct ListObject "PyListObject":
        PyObject** ob_item
        Py_ssize_t allocated

    int PY_VERSION_HEX
    bint is_sequence "PySequence_Check"(object)
    PyObject* TRUE_OBJECT "Py_True"
    PyObject* FALSE_OBJECT "Py_False"
    PyObject* NONE_OBJECT "Py_None"
    bint is_collected "PyType_IS_GC"(PyTypeObject*)
    bint supports_weak_references "PyType_SUPPORTS_WEAKREFS"(PyTypeObject*)
    bint is_exact_float "PyFloat_CheckExact"(PyObject*)
    bint is_exact_str "PyUnicode_CheckExact"(PyObject*)
    bint is_exact_list "PyList_CheckExact"(PyObject*)
    bint is_exact_dict "PyDict_CheckExact"(PyObject*)
    bint is_exact_tuple "PyTuple_CheckExact"(PyObject*)
    bint is_bound_method "PyMethod_Check"(PyObject*)
    bint is_exception "PyExceptionInstance_Check"(PyObject*)
    PyObject* new_slice "PySlice_New"(PyObject*, PyObject*, PyObject*)
    object new_bound_method "PyMethod_New"(object function, object receiver)
    PyObject* method_function "PyMethod_GET_FUNCTION"(PyObject*)
    PyObject* method_receiver "PyMethod_GET_SELF"(PyObject*)
    PyObject** sequence_items "PySequence_Fast_ITEMS"(PyObject*)
    Py_ssize_t sequence_size "Py_SIZE"(PyObject*)
    Py_ssize_t str_length "PyUnicode_GET_LENGTH"(PyObject*)
    Py_ssize_t dict_size "PyDict_GET_SIZE"(PyObject*)
    PyObject* pending_error "PyErr_Occurred"()
    bint error_matches "PyErr_ExceptionMatches"(PyObject*)
    void clear_error "PyErr_Clear"()
    void report_unraisable "PyErr_WriteUnraisable"(PyObject*)
    # Returns 1 when the iterator yielded, and 0 when it returned.
    int send_to_iterator "PyIter_Send"(PyObject*, PyObject* sent, PyObject** result) except -1

cdef extern from "compat.h":
    ctypedef int fs_breaker
    ThreadState* fs_thread_state()
    fs_breaker* fs_eval_breaker(ThreadState*)
    int fs_is_interrupted(fs_breaker*)
    int* fs_frames_left(ThreadState*)
    PyObject* fs_take_error()
    object take_error "fs_take_error"()
    void fs_restore_error(PyObject*)
    PyObject* fs_call_directly(PyObject* callable, Arguments args, size_t nargsf)
    bint fs_find_method(PyObject* obj, PyObject* name, PyObject** found)

cdef extern from "interpreter/machine.h":
    ctypedef struct GuestThread:
        void* entry
        int limited
        bint tracing
        int64_t steps
        int64_t last_step
        double deadline
        const char* exceeded
        int releasing
        PyObject* postponed
        int64_t countdown
        int sample_steps
        int single_steps
        uint32_t dice
        double sampled_at
        double busy_until
        uintptr_t stack_bottom
        uintptr_t stack_reserve

    GuestThread fs_guest_thread
    bint fs_add_overflows(int64_t, int64_t, int64_t*)
    bint fs_sub_overflows(int64_t, int64_t, int64_t*)
    bint fs_mul_overflows(int64_t, int64_t, int64_t*)
    void fs_unreachable()
    void fs_keep_branch()
    void* fs_as_guessed(void* pointer, void* guess)
    void fs_prepare_cases()
    void fs_go_to_case(int handler)
    void fs_switch()
    void fs_case(int handler)
    double fs_seconds(bint rough)
    void fs_sleep_while_positive(double* amount, double most_seconds) nogil

cdef extern from "stack.h":
    size_t fs_stack_room()
    uintptr_t fs_stack_address()
