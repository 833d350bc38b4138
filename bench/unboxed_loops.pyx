# cython: language_level=3, freethreading_compatible=True
"""Calls a typed site of (int64, int64) -> int64 in a C loop."""

cimport fastsite as capi
from cpython.object cimport PyObject

capi.FastSite_Import()


cdef int add(object _data, const capi.FastSiteValue* args, capi.FastSiteValue* result) except -1:
    result.i = args[0].i + args[1].i
    return 0


def new_target(site_class):
    return capi.FastSiteTarget_NewUnboxed(site_class, add, None)


def unboxed(site, long count):
    cdef capi.FastSite* pointer = capi.FastSite_FromObject(site)
    cdef capi.FastSiteValue[2] args
    cdef capi.FastSiteValue result
    cdef long i
    for i in range(count):
        args[0].i = args[1].i = i
        capi.FastSite_CallUnboxed(pointer, args, 2, &result)


def boxed(site, long count):
    cdef capi.FastSite* pointer = capi.FastSite_FromObject(site)
    cdef PyObject* args[2]
    cdef long i
    for i in range(count):
        left, right = <object>i, <object>i
        args[0], args[1] = <PyObject*>left, <PyObject*>right
        capi.FastSite_Call(pointer, args, 2, NULL)
