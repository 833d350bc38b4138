# fastsite.h for Cython; that header is the manual. Pass fastsite.get_include() to both Cython and the C compiler.

from cpython.object cimport PyObject

cdef extern from "fastsite.h":
    ctypedef struct FastSite
    ctypedef struct FastSiteCall
    ctypedef PyObject* const* FastSiteArgs "PyObject *const *"

    ctypedef object (*FastSiteTargetFunc)(object data, FastSiteArgs args, size_t nargsf, PyObject* kwnames)
    ctypedef int (*FastSiteTestFunc)(object data, FastSiteArgs args, size_t nargsf, PyObject* kwnames) except -1
    ctypedef object (*FastSiteBindFunc)(object data, FastSiteCall* call)

    Py_ssize_t FASTSITE_DEFAULT_MAXSIZE
    Py_ssize_t FastSite_NARGS(size_t nargsf)
    int FastSite_Import() except -1

    # Cython counts the references to a new site as to any object; FastSite_FromObject gives the pointer.
    object FastSite_New "(PyObject *)FastSite_New"(object binder, Py_ssize_t maxsize)
    FastSite* FastSite_FromObject(object site) except NULL
    object FastSite_Call(FastSite* site, FastSiteArgs args, size_t nargsf, PyObject* kwnames)
    object FastSite_Lookup(FastSite* site, FastSiteArgs args, size_t nargsf, PyObject* kwnames)
    int FastSite_Clear(FastSite* site) except -1

    object FastSiteBinder_New(const char* name, FastSiteBindFunc bind, object data)
    PyObject* FastSiteCall_Args(FastSiteCall* call)
    PyObject* FastSiteCall_Kwargs(FastSiteCall* call)
    bint FastSiteCall_IsUnstable(FastSiteCall* call)

    object FastSiteRule_New(object guard, object target, bint weak)
    object FastSiteTarget_New(FastSiteTargetFunc function, object data)

    # `members` may be None, for NULL.
    object FastSiteGuard_Always()
    object FastSiteGuard_ExactType(Py_ssize_t position, object cls, object members)
    object FastSiteGuard_ExactClass(Py_ssize_t position, object cls, object members)
    object FastSiteGuard_Identical(Py_ssize_t position, object obj)
    object FastSiteGuard_Equal(Py_ssize_t position, object value)
    object FastSiteGuard_Test(FastSiteTestFunc test, object data)
    object FastSiteGuard_Assuming(object assumption)
    object FastSiteGuard_SameABCs()

    object FastSiteAssumption_New(const char* name)
    int FastSiteAssumption_Invalidate(object assumption) except -1
