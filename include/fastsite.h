/* The C API of fastsite: call sites, with binders, guards and targets written in C; and generics and arrays.
 *
 * A call site asks its binder how to perform each new kind of call. The binder answers with a rule, which is a guard
 * and a target. The site keeps the rule, and runs the target whenever the guard holds.
 *
 * Building. Add fastsite.get_include() to the include path; there is nothing to link against. This header needs only
 * the limited API of Python 3.11. Call FastSite_Import() once, in each source file that uses the API, before
 * anything else here.
 *
 * Versions. The table of functions only ever grows at its end, so a client keeps working with any later fastsite.
 * FastSite_Import() refuses an earlier one.
 *
 * Conventions. They are CPython's. The calling thread holds the GIL, or is attached on a free-threaded build, where
 * every function here is safe from many threads. Arguments are borrowed, and results are new references unless a
 * comment says otherwise. A failure returns NULL or -1 with an exception set. Binders, guards, rules, targets and
 * assumptions are the same objects as in Python, so the two languages can be mixed freely.
 *
 * A whole binder, for a site that calls `describe` on any first argument:
 *
 *     static PyObject *bind(PyObject *describe, FastSiteCall *call) {
 *         PyObject *first = PyTuple_GetItem(FastSiteCall_Args(call), 0);
 *         if (first == NULL) return NULL;
 *         PyObject *guard = FastSiteGuard_ExactType(0, (PyObject *)Py_TYPE(first), NULL);
 *         if (guard == NULL) return NULL;
 *         PyObject *rule = FastSiteRule_New(guard, describe, 0);
 *         Py_DECREF(guard);
 *         return rule;
 *     }
 */
#ifndef FASTSITE_H
#define FASTSITE_H

#include <Python.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A fastsite.CallSite. It is a Python object: cast it to PyObject * to count references or to hand it to Python. */
typedef struct FastSite FastSite;

/* The call that a binder is asked about. It is valid until the binder returns. */
typedef struct FastSiteCall FastSiteCall;

/* Calls follow the vectorcall protocol. `args` holds the positional arguments and then the values of the keywords.
 * `kwnames` is a tuple of the keywords, or NULL. The top bit of `nargsf` is a flag, so read the number of positional
 * arguments with this. */
#define FastSite_NARGS(nargsf) ((Py_ssize_t)((size_t)(nargsf) & ((size_t)-1 >> 1)))

/* The callbacks. Each gets back the `data` object that it was registered with, which fastsite keeps alive for it.
 * Put C state in a capsule or in an object of your own; NULL stands for None. */

/* Performs the call and returns its result. */
typedef PyObject *(*FastSiteTargetFunc)(PyObject *data, PyObject *const *args, size_t nargsf, PyObject *kwnames);

/* Returns 1 if the rule holds for the call, 0 if not, and -1 on error. It may run any number of times. */
typedef int (*FastSiteTestFunc)(PyObject *data, PyObject *const *args, size_t nargsf, PyObject *kwnames);

/* Returns a rule whose guard holds for the call, and whose target is right wherever that guard holds. */
typedef PyObject *(*FastSiteBindFunc)(PyObject *data, FastSiteCall *call);

/* How a type is stored and passed. */
typedef enum {
    FASTSITE_REFERENCE,
    FASTSITE_INT8, FASTSITE_INT16, FASTSITE_INT32, FASTSITE_INT64,
    FASTSITE_UINT8, FASTSITE_UINT16, FASTSITE_UINT32, FASTSITE_UINT64,
    FASTSITE_FLOAT32, FASTSITE_FLOAT64,
    FASTSITE_BOOLEAN,
    FASTSITE_STRUCT
} FastSiteKind;

/* An unboxed argument or result of a typed site. Its type in the signature says which member to use. */
typedef union {
    int64_t i;        /* int8 to int64, and boolean */
    uint64_t u;       /* uint8 to uint64 */
    double f;         /* float32 and float64 */
    PyObject *object; /* a reference type: borrowed as an argument, new as a result */
    void *bytes;      /* a struct, laid out as in C. For a result, the caller points this at room for it. */
} FastSiteValue;

/* A target that takes unboxed values. Sets `*result` and returns 0, or returns -1 on error. */
typedef int (*FastSiteUnboxedFunc)(PyObject *data, const FastSiteValue *args, FastSiteValue *result);

/* The items of an Array or a Vector. */
typedef struct {
    void *items; /* may be NULL when there are none */
    Py_ssize_t length;
    Py_ssize_t itemsize;
    int kind; /* a FastSiteKind */
    int readonly;
    PyObject *owner;
} FastSiteArrayData;

/* The table behind the functions below. Use those instead. */
typedef struct {
    size_t size;
    FastSite *(*site_new)(PyObject *, Py_ssize_t);
    FastSite *(*site_from_object)(PyObject *);
    PyObject *(*site_call)(FastSite *, PyObject *const *, size_t, PyObject *);
    PyObject *(*site_lookup)(FastSite *, PyObject *const *, size_t, PyObject *);
    int (*site_clear)(FastSite *);
    PyObject *(*binder_new)(const char *, FastSiteBindFunc, PyObject *);
    PyObject *(*call_args)(FastSiteCall *);
    PyObject *(*call_kwargs)(FastSiteCall *);
    int (*call_is_unstable)(FastSiteCall *);
    PyObject *(*rule_new)(PyObject *, PyObject *, int);
    PyObject *(*target_new)(FastSiteTargetFunc, PyObject *);
    PyObject *(*guard_always)(void);
    PyObject *(*guard_exact_type)(Py_ssize_t, PyObject *, PyObject *);
    PyObject *(*guard_exact_class)(Py_ssize_t, PyObject *, PyObject *);
    PyObject *(*guard_identical)(Py_ssize_t, PyObject *);
    PyObject *(*guard_equal)(Py_ssize_t, PyObject *);
    PyObject *(*guard_test)(FastSiteTestFunc, PyObject *);
    PyObject *(*guard_assuming)(PyObject *);
    PyObject *(*guard_same_abcs)(void);
    PyObject *(*assumption_new)(const char *);
    int (*assumption_invalidate)(PyObject *);
    PyObject *(*type_of_kind)(int);
    int (*kind_of_type)(PyObject *);
    PyObject *(*generic_instantiate)(PyObject *, PyObject *const *, Py_ssize_t);
    PyObject *(*generic_variant)(PyObject *, PyObject *const *, Py_ssize_t);
    PyObject *(*array_new)(PyObject *, Py_ssize_t);
    PyObject *(*vector_new)(PyObject *, Py_ssize_t);
    int (*array_get_data)(PyObject *, PyObject *, int, FastSiteArrayData *);
    void (*array_release_data)(FastSiteArrayData *);
    PyObject *(*site_class)(PyObject *const *, Py_ssize_t);
    FastSite *(*site_new_typed)(PyObject *, PyObject *, Py_ssize_t);
    int (*site_call_unboxed)(FastSite *, const FastSiteValue *, Py_ssize_t, FastSiteValue *);
    PyObject *(*target_new_unboxed)(PyObject *, FastSiteUnboxedFunc, PyObject *);
    PyObject *(*call_static_types)(FastSiteCall *);
} FastSiteAPI;

#define FASTSITE_CAPSULE_NAME "fastsite._fastsite._C_API"

static const FastSiteAPI *FastSite_API;

/* Imports fastsite and finds its functions. */
static inline int FastSite_Import(void) {
    const FastSiteAPI *api = (const FastSiteAPI *)PyCapsule_Import(FASTSITE_CAPSULE_NAME, 0);
    if (api == NULL) return -1;
    if (api->size < sizeof(FastSiteAPI)) {
        PyErr_SetString(PyExc_ImportError, "this module was built for a later fastsite than the one installed");
        return -1;
    }
    FastSite_API = api;
    return 0;
}

/* ---- Sites ---- */

#define FASTSITE_DEFAULT_MAXSIZE (-1)

/* Makes a site that keeps up to `maxsize` rules. Sites with the same binder share what they learn. */
static inline FastSite *FastSite_New(PyObject *binder, Py_ssize_t maxsize) {
    return FastSite_API->site_new(binder, maxsize);
}

/* Checks that `object` is a site, as the results of singledispatch and by_type also are. The result is borrowed. */
static inline FastSite *FastSite_FromObject(PyObject *object) { return FastSite_API->site_from_object(object); }

/* Finds or binds the rule for a call, and runs its target. */
static inline PyObject *FastSite_Call(FastSite *site, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    return FastSite_API->site_call(site, args, nargsf, kwnames);
}

/* Finds or binds the rule for a call, and returns its target without running it. */
static inline PyObject *FastSite_Lookup(FastSite *site, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    return FastSite_API->site_lookup(site, args, nargsf, kwnames);
}

/* Forgets the site's rules, and those that it shares. A callback may call this on its own site. */
static inline int FastSite_Clear(FastSite *site) { return FastSite_API->site_clear(site); }

/* ---- Binders ---- */

/* Makes a binder. Error messages call it `name`, which is UTF-8 and is copied. */
static inline PyObject *FastSiteBinder_New(const char *name, FastSiteBindFunc bind, PyObject *data) {
    return FastSite_API->binder_new(name, bind, data);
}

/* The positional arguments as a tuple, and the keyword arguments as a dict. Both are borrowed and never NULL. */
static inline PyObject *FastSiteCall_Args(FastSiteCall *call) { return FastSite_API->call_args(call); }
static inline PyObject *FastSiteCall_Kwargs(FastSiteCall *call) { return FastSite_API->call_kwargs(call); }

/* Whether the site keeps missing, and would be better served by a more general rule. */
static inline int FastSiteCall_IsUnstable(FastSiteCall *call) { return FastSite_API->call_is_unstable(call); }

/* ---- Rules and targets ---- */

/* Makes a rule. The target is any callable. If `weak` is not 0, the rule lasts only as long as the target does. */
static inline PyObject *FastSiteRule_New(PyObject *guard, PyObject *target, int weak) {
    return FastSite_API->rule_new(guard, target, weak);
}

/* Makes a callable that a site runs as one indirect C call. */
static inline PyObject *FastSiteTarget_New(FastSiteTargetFunc function, PyObject *data) {
    return FastSite_API->target_new(function, data);
}

/* ---- Guards ----
 *
 * `position` counts the positional arguments from 0. Join guards with PyNumber_And. A rule holds only for the number
 * of arguments and the keywords that it was bound for, whatever its guard. */

/* Holds for every call. */
static inline PyObject *FastSiteGuard_Always(void) { return FastSite_API->guard_always(); }

/* The argument's class is `cls`. If `members` is NULL, any change to the class or a base ends the rule. If it is a
 * tuple of names, only a change to the ancestry or to those look-ups does. */
static inline PyObject *FastSiteGuard_ExactType(Py_ssize_t position, PyObject *cls, PyObject *members) {
    return FastSite_API->guard_exact_type(position, cls, members);
}

/* The argument is the class `cls` itself, with `members` as above. */
static inline PyObject *FastSiteGuard_ExactClass(Py_ssize_t position, PyObject *cls, PyObject *members) {
    return FastSite_API->guard_exact_class(position, cls, members);
}

/* The argument is `object`. */
static inline PyObject *FastSiteGuard_Identical(Py_ssize_t position, PyObject *object) {
    return FastSite_API->guard_identical(position, object);
}

/* The argument has the exact class of `value`, which must be hashable, and equals it. */
static inline PyObject *FastSiteGuard_Equal(Py_ssize_t position, PyObject *value) {
    return FastSite_API->guard_equal(position, value);
}

/* `test` returns 1. It runs after the other kinds of guard, and no hash can find it, so prefer those. */
static inline PyObject *FastSiteGuard_Test(FastSiteTestFunc test, PyObject *data) {
    return FastSite_API->guard_test(test, data);
}

/* The assumption has not been invalidated since the bind began. */
static inline PyObject *FastSiteGuard_Assuming(PyObject *assumption) { return FastSite_API->guard_assuming(assumption); }

/* No class has been registered with an ABC since the bind began. A binder that asks about ABCs needs this. */
static inline PyObject *FastSiteGuard_SameABCs(void) { return FastSite_API->guard_same_abcs(); }

/* ---- Assumptions ---- */

/* Makes an assumption, for a fact that is not in the arguments. `name` is UTF-8 and is copied. */
static inline PyObject *FastSiteAssumption_New(const char *name) { return FastSite_API->assumption_new(name); }

/* Ends the rules that assumed it. Change the fact first, and then call this. The assumption can be used again. */
static inline int FastSiteAssumption_Invalidate(PyObject *assumption) {
    return FastSite_API->assumption_invalidate(assumption);
}

/* ---- Types and generics ---- */

/* The value type of a scalar kind: fastsite.int32 for FASTSITE_INT32. */
static inline PyObject *FastSiteType_OfKind(FastSiteKind kind) { return FastSite_API->type_of_kind(kind); }

/* FASTSITE_REFERENCE for anything but a value type. It never fails. */
static inline FastSiteKind FastSiteType_Kind(PyObject *type) { return (FastSiteKind)FastSite_API->kind_of_type(type); }

/* definition[types], where the definition is a GenericCache, Array, Vector or CallSite. */
static inline PyObject *FastSiteGeneric_Instantiate(PyObject *definition, PyObject *const *types, Py_ssize_t count) {
    return FastSite_API->generic_instantiate(definition, types, count);
}

/* definition[types].variant. A specializer written in C can return its function pointers in a capsule. */
static inline PyObject *FastSiteGeneric_Variant(PyObject *definition, PyObject *const *types, Py_ssize_t count) {
    return FastSite_API->generic_variant(definition, types, count);
}

/* ---- Arrays and vectors ---- */

/* Array[item_type].zeros(length), and the same for Vector. */
static inline PyObject *FastSiteArray_New(PyObject *item_type, Py_ssize_t length) {
    return FastSite_API->array_new(item_type, length);
}
static inline PyObject *FastSiteVector_New(PyObject *item_type, Py_ssize_t length) {
    return FastSite_API->vector_new(item_type, length);
}

/* Gets the items of an Array or a Vector, and checks that their type is `item_type` unless that is NULL. They stay
 * where they are until FastSiteArray_ReleaseData, so values may be used without the GIL.
 *
 * References are always read-only, and are borrowed as a list's are: a store by other code releases one. */
static inline int FastSiteArray_GetData(PyObject *array, PyObject *item_type, int writable, FastSiteArrayData *data) {
    return FastSite_API->array_get_data(array, item_type, writable, data);
}

/* Does nothing after a failed FastSiteArray_GetData, or a second time. */
static inline void FastSiteArray_ReleaseData(FastSiteArrayData *data) { FastSite_API->array_release_data(data); }

/* ---- Typed sites ----
 *
 * A typed site checks its arguments and its result against a signature, however it is called. */

/* The class of the sites with a signature. `types` holds the parameters' types and then the result's. */
static inline PyObject *FastSite_TypedClass(PyObject *const *types, Py_ssize_t count) {
    return FastSite_API->site_class(types, count);
}

/* FastSite_New for a class from FastSite_TypedClass. */
static inline FastSite *FastSite_NewTyped(PyObject *site_class, PyObject *binder, Py_ssize_t maxsize) {
    return FastSite_API->site_new_typed(site_class, binder, maxsize);
}

/* Calls a typed site, and returns 0 or -1. A hit boxes nothing if its target came from FastSiteTarget_NewUnboxed for
 * the same signature, and its guard has neither a test function nor a condition on a value-type argument. */
static inline int FastSite_CallUnboxed(FastSite *site, const FastSiteValue *args, Py_ssize_t nargs,
                                       FastSiteValue *result) {
    return FastSite_API->site_call_unboxed(site, args, nargs, result);
}

/* Makes a target with the signature of `site_class`. Python can call it too; `function` gets only checked values. */
static inline PyObject *FastSiteTarget_NewUnboxed(PyObject *site_class, FastSiteUnboxedFunc function, PyObject *data) {
    return FastSite_API->target_new_unboxed(site_class, function, data);
}

/* The parameters' types as a borrowed tuple. For an untyped site each is `object`. */
static inline PyObject *FastSiteCall_StaticTypes(FastSiteCall *call) { return FastSite_API->call_static_types(call); }

#ifdef __cplusplus
}
#endif
#endif
