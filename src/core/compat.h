/* Everything that depends on the version or the build of CPython. */
#ifndef FASTSITE_COMPAT_H
#define FASTSITE_COMPAT_H

#include <Python.h>
#include <frameobject.h>
#include <stdint.h>
#include <structmember.h>

/* Cython adds a .pyx frame to each traceback that passes through it. Users should see their own frames alone, as
 * with any built-in type. To add a frame on purpose, write (PyFrame_New)(...) and (PyTraceBack_Here)(frame).
 *
 * An exception may therefore have no traceback, and Cython's `with` statement then crashes. Use try/finally.
 * So does a jump out of an `except` clause, unless the clause is nothing but the return of a name. */
#define PyTraceBack_Here(frame) ((void)(frame))

/* When the list of a comprehension cannot grow, Cython 3.3 releases the item twice: in this helper, and in its caller. */
static inline int fs_list_append(PyObject *list, PyObject *item, const char *caller) {
    int status = PyList_Append(list, item);
    if (status < 0 && strcmp(caller, "__Pyx_ListComp_AppendAndDecref") == 0) Py_INCREF(item);
    return status;
}
#define PyList_Append(list, item) fs_list_append(list, item, __func__)
/* Nor need it make that frame, which costs more than the rest of raising. It takes NULL as a reason to do nothing. */
#define PyFrame_New(state, code, globals, locals) ((PyFrameObject *)NULL)

#ifdef Py_GIL_DISABLED
#define FS_FREE_THREADED 1
#else
#define FS_FREE_THREADED 0
#endif

#ifdef __GNUC__
#define FS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#else
#define FS_UNLIKELY(condition) (condition)
#endif

/* ---- Calls ---- */

/* Cython gives a cdef class no vectorcall. This makes the instances of `cls` callable through the function pointer
 * at `offset`. Each cdef subclass needs the same. */
static int fs_enable_vectorcall(PyObject *cls, Py_ssize_t offset) {
    PyTypeObject *type = (PyTypeObject *)cls;
    PyObject *model = PyObject_GetAttrString((PyObject *)&PyFunction_Type, "__call__");
    if (model == NULL) return -1;
    /* Python subclasses find their tp_call through __call__, so the class needs the usual slot wrapper. */
    PyObject *call = PyDescr_NewWrapper(type, ((PyWrapperDescrObject *)model)->d_base, (void *)PyVectorcall_Call);
    Py_DECREF(model);
    if (call == NULL) return -1;
    int status = PyDict_SetItemString(type->tp_dict, "__call__", call);
    Py_DECREF(call);
    type->tp_call = PyVectorcall_Call;
    type->tp_vectorcall_offset = offset;
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    PyType_Modified(type);
    return status;
}

/* Promises that `obj.name(*args)` is `descriptor(obj, *args)`, so that CPython makes no bound method. It specialises
 * such a call only when the descriptor's class is immutable. Python subclasses inherit none of these flags. */
static void fs_call_as_method(PyObject *cls) {
    ((PyTypeObject *)cls)->tp_flags |=
        Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE;
    PyType_Modified((PyTypeObject *)cls);
}

/* PyVectorcall_Function without the function call. */
static inline vectorcallfunc fs_vectorcall_of(PyObject *callable) {
    PyTypeObject *type = Py_TYPE(callable);
    if (!(type->tp_flags & Py_TPFLAGS_HAVE_VECTORCALL)) return NULL;
    return *(vectorcallfunc *)((char *)callable + type->tp_vectorcall_offset);
}

/* PyObject_Vectorcall without the function call and the check of the result. */
static inline PyObject *fs_vectorcall(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    vectorcallfunc call = fs_vectorcall_of(callable);
    return call != NULL ? call(callable, args, nargsf, kwnames) : PyObject_Vectorcall(callable, args, nargsf, kwnames);
}

/* Owns `callable` while it runs, so that the caller need not. */
static Py_NO_INLINE PyObject *fs_call_borrowed(PyObject *callable, PyObject *const *args, size_t nargsf,
                                               PyObject *kwnames) {
    PyObject *result = fs_vectorcall(Py_NewRef(callable), args, nargsf, kwnames);
    Py_DECREF(callable);
    return result;
}

/* Most of the cost of calling a short Python function from C is CPython's general matching of arguments. Where they
 * come in order, this lays out the frame as CPython's own specialised calls do. Before 3.12 the caller would
 * also have to pop the frame, with functions that are not exported. */
#if PY_VERSION_HEX >= 0x030C0000 && PY_VERSION_HEX < 0x03100000 && !defined(Py_GIL_DISABLED) && !defined(Py_DEBUG)

#define Py_BUILD_CORE
#undef _PyGC_FINALIZED
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#define fs_frame_ref(obj) PyStackRef_FromPyObjectNew(obj)
#define fs_push_frame(state, function, count) _PyFrame_PushUnchecked(state, fs_frame_ref(function), count, NULL)
#else
#define fs_frame_ref(obj) Py_NewRef(obj)
#define fs_push_frame(state, function, count) \
    _PyFrame_PushUnchecked(state, (PyFunctionObject *)Py_NewRef(function), count)
#endif
#undef Py_BUILD_CORE

/* The entry point of an ordinary function. It stays NULL, which no function has, if the self-check fails. */
static vectorcallfunc fs_plain_function_entry;

static PyObject *fs_marker_evaluator(PyThreadState *state, _PyInterpreterFrame *frame, int throwing) {
    return _PyEval_EvalFrameDefault(state, frame, throwing);
}

/* Debuggers and compilers can replace the evaluator of frames (PEP 523). */
static int fs_can_see_evaluator(PyInterpreterState *interpreter) {
    if (_PyInterpreterState_GetEvalFrameFunc(interpreter) != _PyEval_EvalFrameDefault) return 0;
    _PyInterpreterState_SetEvalFrameFunc(interpreter, fs_marker_evaluator);
    int seen = interpreter->eval_frame == fs_marker_evaluator;
    _PyInterpreterState_SetEvalFrameFunc(interpreter, _PyEval_EvalFrameDefault);
    return seen;
}

/* Checks, on the frame of the function that is importing us, that this CPython is laid out as in our headers. */
static void fs_check_frame_layout(void) {
    PyFrameObject *importer = PyEval_GetFrame();
    if (importer == NULL || !fs_can_see_evaluator(PyInterpreterState_Get())) return;
    PyCodeObject *code = PyFrame_GetCode(importer);
    PyObject *globals = PyFrame_GetGlobals(importer), *sample = PyFunction_New((PyObject *)code, globals);
    if (sample != NULL && importer->f_frame->f_globals == globals && importer->f_frame->frame_obj == importer &&
        code->co_framesize == code->co_nlocalsplus + code->co_stacksize + FRAME_SPECIALS_SIZE)
        fs_plain_function_entry = ((PyFunctionObject *)sample)->vectorcall;
    PyErr_Clear();
    Py_XDECREF(sample);
    Py_DECREF(globals);
    Py_DECREF(code);
}

/* Takes the last `missing` parameters from the defaults. */
static inline Py_ALWAYS_INLINE PyObject *fs_run_frame(PyObject *function, PyObject *const *args, Py_ssize_t nargs,
                                                      PyObject *kwnames, Py_ssize_t missing) {
    PyThreadState *state = PyThreadState_Get();
    PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(function);
    if (FS_UNLIKELY(state->interp->eval_frame != NULL || !_PyThreadState_HasStackSpace(state, code->co_framesize)))
        return fs_call_borrowed(function, args, nargs, kwnames);
    if (kwnames != NULL) nargs += PyTuple_GET_SIZE(kwnames);
    _PyInterpreterFrame *frame = fs_push_frame(state, function, (int)(nargs + missing));
    PyObject *defaults = PyFunction_GET_DEFAULTS(function);
    for (; missing; missing--)
        frame->localsplus[code->co_argcount - missing] =
            fs_frame_ref(PyTuple_GET_ITEM(defaults, PyTuple_GET_SIZE(defaults) - missing));
    do frame->localsplus[nargs - 1] = fs_frame_ref(args[nargs - 1]);
    while (FS_UNLIKELY(--nargs));
    return _PyEval_EvalFrameDefault(state, frame, 0);
}

static Py_NO_INLINE PyObject *fs_call_with_defaults(PyObject *function, PyObject *const *args, Py_ssize_t nargs) {
    Py_ssize_t missing = ((PyCodeObject *)PyFunction_GET_CODE(function))->co_argcount - nargs;
    PyObject *defaults = PyFunction_GET_DEFAULTS(function);
    if (missing < 0 || defaults == NULL || missing > PyTuple_GET_SIZE(defaults))
        return fs_call_borrowed(function, args, nargs, NULL);
    return fs_run_frame(function, args, nargs, NULL, missing);
}

/* Keywords that name the remaining parameters in their order are as good as positional. */
static Py_NO_INLINE PyObject *fs_call_with_keywords(PyObject *function, PyObject *const *args, Py_ssize_t nargs,
                                                    PyObject *kwnames) {
    PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(function);
    Py_ssize_t count = nargs + PyTuple_GET_SIZE(kwnames);
    int in_order = count && count == code->co_argcount + code->co_kwonlyargcount &&
                   code->co_posonlyargcount <= nargs && nargs <= code->co_argcount;
    for (Py_ssize_t i = nargs; in_order && i < count; i++)
        in_order = PyTuple_GET_ITEM(kwnames, i - nargs) == PyTuple_GET_ITEM(code->co_localsplusnames, i);
    return in_order ? fs_run_frame(function, args, nargs, kwnames, 0) : fs_call_borrowed(function, args, nargs, kwnames);
}

/* Like fs_call_borrowed, for a Python function. */
static PyObject *fs_call_function(PyObject *function, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(function);
    Py_ssize_t nargs = PyVectorcall_NARGS(nargsf);
    if (FS_UNLIKELY(((PyFunctionObject *)function)->vectorcall != fs_plain_function_entry) ||
        FS_UNLIKELY((code->co_flags & (CO_OPTIMIZED | CO_VARARGS | CO_VARKEYWORDS)) != CO_OPTIMIZED))
        return fs_call_borrowed(function, args, nargsf, kwnames);
    if (FS_UNLIKELY(kwnames != NULL)) return fs_call_with_keywords(function, args, nargs, kwnames);
    if (FS_UNLIKELY(nargs == 0) || FS_UNLIKELY(code->co_kwonlyargcount))
        return fs_call_borrowed(function, args, nargsf, NULL);
    if (FS_UNLIKELY(code->co_argcount != nargs)) return fs_call_with_defaults(function, args, nargs);
    return fs_run_frame(function, args, nargs, NULL, 0);
}

#else

#define fs_check_frame_layout() ((void)0)
#define fs_call_function fs_call_borrowed

#endif

/* The caller owns `callable`. */
static inline PyObject *fs_call(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    if (PyFunction_Check(callable)) return fs_call_function(callable, args, nargsf, kwnames);
    return fs_vectorcall(callable, args, nargsf, kwnames);
}

/* ---- Classes ---- */

/* A tag names one class in one state and is never used twice. Any write to the class or a base sets it to zero. */
static inline unsigned int fs_raw_tag(PyTypeObject *type) {
#ifdef Py_GIL_DISABLED
    return _Py_atomic_load_uint_relaxed(&type->tp_version_tag);
#else
    return type->tp_version_tag;
#endif
}

/* The tag if it can be trusted, or zero. Up to 3.13.0 a metaclass with its own mro() can leave a stale one. */
static inline unsigned int fs_tag(PyTypeObject *type) {
#if PY_VERSION_HEX < 0x030D0000
    if (!(type->tp_flags & Py_TPFLAGS_VALID_VERSION_TAG)) return 0;
#endif
    return fs_raw_tag(type);
}

/* Asks for a tag, which is given lazily. From 3.13 a class gets 1,000 in its life, and then none. */
static inline unsigned int fs_assign_tag(PyTypeObject *type, PyObject *any_interned_name) {
    if (fs_tag(type) == 0) {
#if PY_VERSION_HEX >= 0x030C0000
        (void)any_interned_name;
        PyUnstable_Type_AssignVersionTag(type);
#else
        _PyType_Lookup(type, any_interned_name);
#endif
    }
    return fs_tag(type);
}

/* A new reference. From 3.12 the built-in classes keep their dictionaries outside tp_dict. */
static inline PyObject *fs_class_dict(PyTypeObject *type) {
#if PY_VERSION_HEX >= 0x030C0000
    return PyType_GetDict(type);
#else
    return Py_NewRef(type->tp_dict);
#endif
}

/* Whether getattr on the class finds `member` (NULL for none), which its dictionaries hold. Before 3.13 it still finds
 * the old one, under the old tag, while a replaced attribute's finalizer runs. */
static inline int fs_method_cache_agrees(PyTypeObject *type, PyObject *name, PyObject *member) {
#if PY_VERSION_HEX < 0x030D0000
    return _PyType_Lookup(type, name) == member;
#else
    return (void)type, (void)name, (void)member, 1;
#endif
}

/* The counter behind abc.get_cache_token(), which allocates its result. NULL when the module's state does not look
 * as it does from 3.11 to 3.15. */
static uint64_t *fs_abc_counter(PyObject *abc_module, uint64_t token) {
    struct { PyObject *data_type; uint64_t counter; } *state = PyModule_GetState(abc_module);
    PyModuleDef *definition = PyModule_GetDef(abc_module);
    if (state == NULL || definition == NULL || definition->m_size != sizeof *state) return NULL;
    return state->counter == token ? &state->counter : NULL;
}

/* Refuses writes to a class made at run time, and subclasses of it. */
static void fs_seal_class(PyObject *cls) {
    ((PyTypeObject *)cls)->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
    ((PyTypeObject *)cls)->tp_flags &= ~Py_TPFLAGS_BASETYPE;
}

/* Where the instances of `cls` keep the member `name`. Zero if it is not a plain member. */
static Py_ssize_t fs_member_offset(PyObject *cls, const char *name) {
    for (PyMemberDef *member = ((PyTypeObject *)cls)->tp_members; member && member->name; member++)
        if (strcmp(member->name, name) == 0) return member->offset;
    return 0;
}

/* ---- Integers ---- */

/* Reads an exact int of at most two digits (60 bits) without a call. Returns 0 for anything else. */
static inline int fs_read_small_int(PyObject *obj, int64_t *out) {
    if (!PyLong_CheckExact(obj)) return 0;
#if PY_VERSION_HEX >= 0x030C0000
    uintptr_t tag = ((PyLongObject *)obj)->long_value.lv_tag;
    const digit *digits = ((PyLongObject *)obj)->long_value.ob_digit;
    int64_t sign = 1 - (int64_t)(tag & _PyLong_SIGN_MASK);
    size_t count = tag >> _PyLong_NON_SIZE_BITS;
#else
    const digit *digits = ((PyLongObject *)obj)->ob_digit;
    int64_t sign = (Py_SIZE(obj) > 0) - (Py_SIZE(obj) < 0);
    size_t count = Py_ABS(Py_SIZE(obj));
#endif
    if (count > 2) return 0;
    /* Zero has room for a digit too. The second is read without a branch, which mixed sizes would mispredict. */
    int64_t two = count >> 1;
    *out = sign * (digits[0] | (digits[two] & -two) << PyLong_SHIFT);
    return 1;
}

/* The same for an int that is not negative and has at most one digit, in fewer steps. */
static inline int fs_read_small_index(PyObject *obj, size_t *out) {
    if (!PyLong_CheckExact(obj)) return 0;
#if PY_VERSION_HEX >= 0x030C0000
    /* The sign bits are 0 for a positive number, 1 for zero and 2 for a negative one. */
    if (((PyLongObject *)obj)->long_value.lv_tag & ~(uintptr_t)(1 << _PyLong_NON_SIZE_BITS | 5)) return 0;
    *out = ((PyLongObject *)obj)->long_value.ob_digit[0];
#else
    if ((size_t)Py_SIZE(obj) > 1) return 0;
    *out = ((PyLongObject *)obj)->ob_digit[0] * Py_SIZE(obj);
#endif
    return 1;
}

/* The ints that every CPython keeps ready, from -5 to 256. */
static PyObject *fs_cached_ints[262];

static int fs_find_cached_ints(void) {
    for (int i = 0; i < 262; i++)
        if ((fs_cached_ints[i] = PyLong_FromLong(i - 5)) == NULL) return -1;
    return 0;
}

static inline uint64_t fs_magnitude(int64_t number) {
    uint64_t sign = (uint64_t)(number >> 63);
    return ((uint64_t)number ^ sign) - sign;
}

static inline int fs_is_cached_int(int64_t number) { return (uint64_t)number + 5 < 262; }

/* For a number of one or two digits, and an int with room for two. Unlike CPython's own code it has no branch. */
static inline PyObject *fs_write_int(PyObject *obj, int64_t number) {
    uint64_t magnitude = fs_magnitude(number);
    Py_ssize_t count = 1 + (magnitude >= PyLong_BASE);
#if PY_VERSION_HEX >= 0x030C0000
    digit *digits = ((PyLongObject *)obj)->long_value.ob_digit;
    ((PyLongObject *)obj)->long_value.lv_tag = count << _PyLong_NON_SIZE_BITS | (number < 0) << 1;
#else
    digit *digits = ((PyLongObject *)obj)->ob_digit;
    ((PyVarObject *)obj)->ob_size = count * (1 - 2 * (number < 0));
#endif
    digits[0] = magnitude & PyLong_MASK;
    digits[1] = (digit)(magnitude >> PyLong_SHIFT);
    return obj;
}

static Py_NO_INLINE PyObject *fs_new_roomy_int(int64_t number) {
    PyObject *obj = PyObject_Malloc(sizeof(PyLongObject) + sizeof(digit));
    return obj == NULL ? PyErr_NoMemory() : PyObject_Init(fs_write_int(obj, number), &PyLong_Type);
}

static inline PyObject *fs_new_int(int64_t number) {
    if (fs_is_cached_int(number)) return Py_NewRef(fs_cached_ints[number + 5]);
    int has_two_digits = fs_magnitude(number) - PyLong_BASE < (uint64_t)PyLong_BASE * PyLong_MASK;
    return has_two_digits ? fs_new_roomy_int(number) : PyLong_FromLongLong(number);
}

/* Whether fs_new_roomy_int and fs_write_int take this number. */
static inline int fs_suits_roomy_int(int64_t number) {
    return !fs_is_cached_int(number) && fs_magnitude(number) >> 2 * PyLong_SHIFT == 0;
}

/* ---- The collector's view ---- */

static inline int fs_visit(PyObject *obj, visitproc visit, void *state) { return obj == NULL ? 0 : visit(obj, state); }

/* Visits the parts of `obj`. Without a GIL that is safe only where no other thread can change them, so there it
 * fails for all but the built-in wrappers and containers. */
static inline int fs_traverse(PyObject *obj, visitproc visit, void *state) {
#ifdef Py_GIL_DISABLED
    PyTypeObject *type = Py_TYPE(obj);
    if (type != &PyTuple_Type && type != &PyProperty_Type && type != &PyMemberDescr_Type &&
        type != &PyGetSetDescr_Type && type != &PyMethodDescr_Type && type != &PyWrapperDescr_Type &&
        type != &PyClassMethodDescr_Type && type != &PyClassMethod_Type && type != &PyStaticMethod_Type &&
        type != &PyList_Type && type != &PyDict_Type)
        return 1;
    int status;
    Py_BEGIN_CRITICAL_SECTION(obj);
    status = type->tp_traverse(obj, visit, state);
    Py_END_CRITICAL_SECTION();
    return status;
#else
    return Py_TYPE(obj)->tp_traverse(obj, visit, state);
#endif
}

#ifdef _MSC_VER
static inline int fs_lowest_bit(uint64_t bits) { unsigned long i; return _BitScanForward64(&i, bits), (int)i; }
#else
#define fs_lowest_bit(bits) __builtin_ctzll(bits)
#endif

/* ---- Reference counts ---- */

static inline void fs_incref_times(PyObject *obj, Py_ssize_t times) {
#ifndef Py_GIL_DISABLED
    /* From 3.12 a count has 32 bits, and the largest mean "immortal". */
    if (times < (1 << 29) && Py_REFCNT(obj) < (1 << 29)) {
        Py_SET_REFCNT(obj, Py_REFCNT(obj) + times);
        return;
    }
#endif
    while (times-- > 0) Py_INCREF(obj);
}

/* Without a GIL, threads that count references to one object wait for each other. CPython leaves some objects to the
 * collector, so that its frames need not count theirs. It marks those with a huge count. */
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
static inline void fs_share_if_foreign(PyObject *obj) {
    if (!_Py_IsOwnedByCurrentThread(obj)) PyUnstable_Object_EnableDeferredRefcount(obj);
}

/* Whether a call with no keywords needs no reference of the caller's: the collector cannot run until a frame has it. */
static int fs_may_call_unowned(PyObject *callable) {
    if (!PyFunction_Check(callable) || Py_REFCNT(callable) < PY_SSIZE_T_MAX / 16) return 0;
    PyObject *plain = PyFunction_New(PyFunction_GET_CODE(callable), PyFunction_GET_GLOBALS(callable));
    int may = plain != NULL && ((PyFunctionObject *)plain)->vectorcall == ((PyFunctionObject *)callable)->vectorcall;
    Py_XDECREF(plain);
    PyErr_Clear();
    return may;
}
#else
#define fs_share_if_foreign(obj) ((void)0)
#define fs_may_call_unowned(callable) 0
#endif

/* ---- The state of a thread ---- */

#if PY_VERSION_HEX < 0x030D0000
/* The eval breaker is in the interpreter's private state. */
#define Py_BUILD_CORE
#undef _PyGC_FINALIZED
#include <internal/pycore_interp.h>
#undef Py_BUILD_CORE
typedef volatile int fs_breaker;
#define fs_eval_breaker(state) ((fs_breaker *)&(state)->interp->ceval.eval_breaker)
#define fs_is_interrupted(breaker) (*(breaker))
#define fs_thread_state _PyThreadState_UncheckedGet
#else
typedef volatile uintptr_t fs_breaker;
#define fs_eval_breaker(state) ((fs_breaker *)&(state)->eval_breaker)
/* The higher bits hold the version of the monitoring tools. */
#define fs_is_interrupted(breaker) (*(breaker) & 0xFF)
#define fs_thread_state PyThreadState_GetUnchecked
#endif

/* How many more Python frames sys.setrecursionlimit allows. */
#if PY_VERSION_HEX < 0x030C0000
#define fs_frames_left(state) (&(state)->recursion_remaining)
#else
#define fs_frames_left(state) (&(state)->py_recursion_remaining)
#endif

/* Takes the exception being raised, as an instance that holds its traceback. */
static inline PyObject *fs_take_error(void) {
#if PY_VERSION_HEX >= 0x030C0000
    return PyErr_GetRaisedException();
#else
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    if (type == NULL) return NULL;
    PyErr_NormalizeException(&type, &error, &traceback);
    PyException_SetTraceback(error, traceback ? traceback : Py_None);
    Py_DECREF(type);
    Py_XDECREF(traceback);
    return error;
#endif
}

/* The reverse: steals `error` and leaves its context alone. NULL clears the error. */
static inline void fs_restore_error(PyObject *error) {
#if PY_VERSION_HEX >= 0x030C0000
    PyErr_SetRaisedException(error);
#else
    if (error == NULL) PyErr_Clear();
    else PyErr_Restore(Py_NewRef(Py_TYPE(error)), error, PyException_GetTraceback(error));
#endif
}

/* Looks up a member to call. Returns 1 when `*found` is a function that still needs `obj` as its first argument. */
#if PY_VERSION_HEX >= 0x030D0000
PyAPI_FUNC(int) _PyObject_GetMethod(PyObject *obj, PyObject *name, PyObject **found);
#endif
#define fs_find_method _PyObject_GetMethod

/* fs_call with no keywords, which goes straight to the C function of a built-in, as CPython's own loop does. */
static inline PyObject *fs_call_directly(PyObject *callable, PyObject *const *args, size_t nargsf) {
    typedef PyObject *(*fastcall)(PyObject *, PyObject *const *, Py_ssize_t);
    Py_ssize_t count = PyVectorcall_NARGS(nargsf);
    PyObject *const *rest = args, *self;
    PyMethodDef *method;
    if (Py_IS_TYPE(callable, &PyMethodDescr_Type) && count > 0 && Py_IS_TYPE(args[0], PyDescr_TYPE(callable)))
        method = ((PyMethodDescrObject *)callable)->d_method, self = *rest++, count--;
    else if (PyCFunction_CheckExact(callable))
        method = ((PyCFunctionObject *)callable)->m_ml, self = PyCFunction_GET_SELF(callable);
    else
        return fs_call(callable, args, nargsf, NULL);
    int flags = method->ml_flags & ~METH_COEXIST;
    if (flags == METH_O && count == 1) return method->ml_meth(self, rest[0]);
    if (flags == METH_FASTCALL) return ((fastcall)(void (*)(void))method->ml_meth)(self, rest, count);
    if (flags == METH_NOARGS && count == 0) return method->ml_meth(self, NULL);
    return fs_call(callable, args, nargsf, NULL);
}

#include "layouts.h"

/* ---- Weak references ---- */

/* Whether `ref` refers to `obj`, which the caller knows to be alive. */
static inline int fs_refers_to(PyObject *ref, PyObject *obj) {
#ifdef Py_GIL_DISABLED
    return _Py_atomic_load_ptr_relaxed(&((PyWeakReference *)ref)->wr_object) == obj;
#else
    return ((PyWeakReference *)ref)->wr_object == obj;
#endif
}

/* fs_referent for where nothing may be released. If it took a wrong reference, that is left in `stray`. */
static inline PyObject *fs_referent_or_stray(PyObject *ref, PyObject **stray) {
    (void)stray;
#ifndef Py_GIL_DISABLED
    PyObject *obj = ((PyWeakReference *)ref)->wr_object;
    /* The count is zero while the trashcan puts off the rest of a deallocation. */
    return obj == Py_None || Py_REFCNT(obj) == 0 ? NULL : Py_NewRef(obj);
#elif PY_VERSION_HEX >= 0x030E0000
    /* PyWeakref_GetRef takes a lock. This is how lists and dicts are read without one: the allocator keeps a freed
     * object's count readable until every thread has passed a safe point, and the second look proves the identity. */
    PyObject *obj = _Py_atomic_load_ptr(&((PyWeakReference *)ref)->wr_object);
    if (obj == Py_None || !PyUnstable_TryIncRef(obj)) return NULL;
    if (fs_refers_to(ref, obj)) return obj;
    *stray = obj;
    return NULL;
#else
    PyObject *obj;
    PyWeakref_GetRef(ref, &obj);
    return obj;
#endif
}

/* A new reference to the referent, or NULL with no error when it is dead. */
static inline PyObject *fs_referent(PyObject *ref) {
    PyObject *stray = NULL, *obj = fs_referent_or_stray(ref, &stray);
    Py_XDECREF(stray);
    return obj;
}

#endif
