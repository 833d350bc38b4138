/* A client of the C API under the limited API. Its site names the kind of its argument. */
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030B0000
#endif
#include "fastsite.h"

static PyObject *return_data(PyObject *data, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    return Py_BuildValue("(OOnO)", data, args[0], FastSite_NARGS(nargsf), kwnames ? kwnames : Py_None);
}

static int has_truth(PyObject *wanted, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    (void)nargsf, (void)kwnames;
    int truth = PyObject_IsTrue(args[0]);
    return truth < 0 ? -1 : truth == (wanted == Py_True);
}

/* Takes over both references. */
static PyObject *both(PyObject *a, PyObject *b) {
    PyObject *joined = a && b ? PyNumber_And(a, b) : NULL;
    Py_XDECREF(a);
    Py_XDECREF(b);
    return joined;
}

static PyObject *bind(PyObject *assumption, FastSiteCall *call) {
    PyObject *x = PyTuple_GetItem(FastSiteCall_Args(call), 0), *guard;
    const char *kind;
    if (x == NULL) return NULL;
    if (FastSiteCall_IsUnstable(call)) {
        kind = "anything", guard = FastSiteGuard_Always();
    } else if (PyDict_Size(FastSiteCall_Kwargs(call))) {
        kind = "keywords", guard = FastSiteGuard_SameABCs();
    } else if (x == Py_None) {
        kind = "none", guard = FastSiteGuard_Identical(0, x);
    } else if (x == Py_Ellipsis) {
        kind = "wrong", guard = FastSiteGuard_Identical(0, Py_None);
    } else if (PyUnicode_Check(x)) {
        kind = "text", guard = FastSiteGuard_Equal(0, x);
    } else if (PyType_Check(x)) {
        kind = "class", guard = FastSiteGuard_ExactClass(0, x, NULL);
    } else {
        int truth = PyObject_IsTrue(x);
        if (truth < 0) return NULL;
        kind = truth ? "true" : "false";
        guard = both(FastSiteGuard_ExactType(0, (PyObject *)Py_TYPE(x), NULL),
                     FastSiteGuard_Test(has_truth, truth ? Py_True : Py_False));
    }
    guard = both(guard, guard ? FastSiteGuard_Assuming(assumption) : NULL);
    PyObject *label = guard ? PyUnicode_FromString(kind) : NULL;
    PyObject *target = label ? FastSiteTarget_New(return_data, label) : NULL;
    PyObject *rule = target ? FastSiteRule_New(guard, target, 0) : NULL;
    Py_XDECREF(guard);
    Py_XDECREF(label);
    Py_XDECREF(target);
    return rule;
}

static PyObject *make(PyObject *module, PyObject *maxsize) {
    (void)module;
    PyObject *assumption = FastSiteAssumption_New("kinds");
    PyObject *binder = assumption ? FastSiteBinder_New("Kinds", bind, assumption) : NULL;
    FastSite *site = binder ? FastSite_New(binder, PyLong_AsSsize_t(maxsize)) : NULL;
    Py_XDECREF(binder);
    return Py_BuildValue("(NN)", (PyObject *)site, assumption);
}

static PyObject *use(PyObject *module, PyObject *args) {
    (void)module;
    int action;
    PyObject *object, *x = Py_None;
    if (!PyArg_ParseTuple(args, "CO|O", &action, &object, &x)) return NULL;
    if (action == 'i') return FastSiteAssumption_Invalidate(object) ? NULL : Py_NewRef(Py_None);
    FastSite *site = FastSite_FromObject(object);
    if (site == NULL) return NULL;
    if (action == 'x') return FastSite_Clear(site) ? NULL : Py_NewRef(Py_None);
    return action == 'l' ? FastSite_Lookup(site, &x, 1, NULL) : FastSite_Call(site, &x, 1, NULL);
}

static PyMethodDef methods[] = {
    {"make", make, METH_O, "make(maxsize) -> (site, assumption)"},
    {"use", use, METH_VARARGS, "use(action, object, x): 'c' calls, 'l' looks up, 'x' clears, 'i' invalidates"},
    {NULL, NULL, 0, NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "c_client", NULL, 0, methods, NULL, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit_c_client(void) { return FastSite_Import() ? NULL : PyModule_Create(&definition); }
