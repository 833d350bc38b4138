/* Calls one C target in a loop: through a site, and through a plain function pointer. */
#include "fastsite.h"

static PyObject *target(PyObject *data, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    (void)args, (void)nargsf, (void)kwnames;
    return Py_NewRef(data);
}

static FastSiteTargetFunc volatile pointer = target;

#define LOOP(call)                                            \
    PyObject **items = &PyTuple_GET_ITEM(values, 0);          \
    PyObject **end = items + PyTuple_GET_SIZE(values);        \
    for (; items < end; items++) {                            \
        PyObject *result = call;                              \
        if (result == NULL) return NULL;                      \
        Py_DECREF(result);                                    \
    }                                                         \
    Py_RETURN_NONE

static PyObject *plainly(PyObject *module, PyObject *values) {
    (void)module;
    LOOP(pointer(Py_None, items, 1, NULL));
}

static PyObject *through_site(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *values = PyTuple_GET_ITEM(args, 1);
    FastSite *site = FastSite_FromObject(PyTuple_GET_ITEM(args, 0));
    if (site == NULL) return NULL;
    LOOP(FastSite_Call(site, items, 1, NULL));
}

static PyObject *new_target(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return FastSiteTarget_New(target, NULL);
}

static PyMethodDef methods[] = {
    {"plainly", plainly, METH_O, NULL},
    {"through_site", through_site, METH_VARARGS, NULL},
    {"new_target", new_target, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "c_loops", NULL, 0, methods, NULL, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit_c_loops(void) { return FastSite_Import() ? NULL : PyModule_Create(&definition); }
