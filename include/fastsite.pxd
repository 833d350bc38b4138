# fastsite.h for Cython; that header is the manual. Pass fastsite.get_include() to both Cython and the C compiler.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t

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

    ctypedef enum FastSiteKind:
        FASTSITE_REFERENCE
        FASTSITE_INT8, FASTSITE_INT16, FASTSITE_INT32, FASTSITE_INT64
        FASTSITE_UINT8, FASTSITE_UINT16, FASTSITE_UINT32, FASTSITE_UINT64
        FASTSITE_FLOAT32, FASTSITE_FLOAT64
        FASTSITE_BOOLEAN
        FASTSITE_STRUCT

    object FastSiteType_OfKind(FastSiteKind kind)
    FastSiteKind FastSiteType_Kind(object any_type)
    object FastSiteGeneric_Instantiate(object definition, FastSiteArgs types, Py_ssize_t count)
    object FastSiteGeneric_Variant(object definition, FastSiteArgs types, Py_ssize_t count)

    ctypedef struct FastSiteArrayData:
        void* items
        Py_ssize_t length
        Py_ssize_t itemsize
        int kind
        bint readonly

    object FastSiteArray_New(object item_type, Py_ssize_t length)
    object FastSiteVector_New(object item_type, Py_ssize_t length)
    int FastSiteArray_GetData(object array, PyObject* item_type, bint writable, FastSiteArrayData* data) except -1
    void FastSiteArray_ReleaseData(FastSiteArrayData* data)

    ctypedef union FastSiteValue:
        int64_t i
        uint64_t u
        double f
        PyObject* object
        void* bytes

    ctypedef int (*FastSiteUnboxedFunc)(object data, const FastSiteValue* args, FastSiteValue* result) except -1

    object FastSite_TypedClass(FastSiteArgs types, Py_ssize_t count)
    object FastSite_NewTyped "(PyObject *)FastSite_NewTyped"(object site_class, object binder, Py_ssize_t maxsize)
    int FastSite_CallUnboxed(
        FastSite* site, const FastSiteValue* args, Py_ssize_t nargs, FastSiteValue* result
    ) except -1
    object FastSiteTarget_NewUnboxed(object site_class, FastSiteUnboxedFunc function, object data)
    PyObject* FastSiteCall_StaticTypes(FastSiteCall* call)
