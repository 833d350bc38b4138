# cython: language_level=3, freethreading_compatible=True
# A client of the generics in fastsite.pxd.

cimport fastsite as capi
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int32_t

capi.FastSite_Import()

KINDS = dict(
    int8=capi.FASTSITE_INT8, int16=capi.FASTSITE_INT16, int32=capi.FASTSITE_INT32, int64=capi.FASTSITE_INT64,
    uint8=capi.FASTSITE_UINT8, uint16=capi.FASTSITE_UINT16, uint32=capi.FASTSITE_UINT32, uint64=capi.FASTSITE_UINT64,
    float32=capi.FASTSITE_FLOAT32, float64=capi.FASTSITE_FLOAT64, boolean=capi.FASTSITE_BOOLEAN,
)
REFERENCE, STRUCT = capi.FASTSITE_REFERENCE, capi.FASTSITE_STRUCT

cdef struct Point:
    int32_t x
    double y


def type_of_kind(int kind):
    return capi.FastSiteType_OfKind(<capi.FastSiteKind>kind)


def kind_of(any_type):
    return capi.FastSiteType_Kind(any_type)


def instantiate(definition, *types):
    return capi.FastSiteGeneric_Instantiate(definition, PySequence_Fast_ITEMS(types), len(types))


def variant(definition, *types):
    return capi.FastSiteGeneric_Variant(definition, PySequence_Fast_ITEMS(types), len(types))


def new_sequences(item_type, length):
    return capi.FastSiteArray_New(item_type, length), capi.FastSiteVector_New(item_type, length)


def number(array, meanwhile):
    """Writes each item's index into an array of int32."""
    cdef capi.FastSiteArrayData data
    int32 = capi.FastSiteType_OfKind(capi.FASTSITE_INT32)
    try:
        capi.FastSiteArray_GetData(array, <PyObject*>int32, True, &data)
        meanwhile()
        for i in range(data.length):
            (<int32_t*>data.items)[i] = i
    finally:
        capi.FastSiteArray_ReleaseData(&data)


def describe(array, bint writable):
    cdef capi.FastSiteArrayData data
    capi.FastSiteArray_GetData(array, NULL, writable, &data)
    first = <object>(<PyObject**>data.items)[0] if data.kind == capi.FASTSITE_REFERENCE else None
    capi.FastSiteArray_ReleaseData(&data)
    capi.FastSiteArray_ReleaseData(&data)
    return data.length, data.itemsize, data.kind, data.readonly, first


def new_site(binder, *types):
    return capi.FastSite_NewTyped(capi.FastSite_TypedClass(PySequence_Fast_ITEMS(types), len(types)), binder, -1)


cdef int add_length(object _data, const capi.FastSiteValue* args, capi.FastSiteValue* result) except -1:
    result.i = args[0].i + len(<object>args[1].object)
    return 0


cdef int move_point(object _data, const capi.FastSiteValue* args, capi.FastSiteValue* result) except -1:
    cdef Point* point = <Point*>args[0].bytes
    (<Point*>result.bytes)[0] = Point(point.x + 1, point.y + args[1].f)
    return 0


cdef int give_data(object data, const capi.FastSiteValue* _args, capi.FastSiteValue* result) except -1:
    Py_INCREF(data)
    result.object = <PyObject*>data
    return 0


def new_target(site_class, name, data=None):
    if name == "add_length":
        return capi.FastSiteTarget_NewUnboxed(site_class, add_length, data)
    return capi.FastSiteTarget_NewUnboxed(site_class, move_point if name == "move_point" else give_data, data)


cdef object bind_to_static_types(object _data, capi.FastSiteCall* call):
    types = <object>capi.FastSiteCall_StaticTypes(call)
    return capi.FastSiteRule_New(capi.FastSiteGuard_Always(), lambda *_args: types, False)


def static_types_binder():
    return capi.FastSiteBinder_New("StaticTypes", bind_to_static_types, None)


def call(site, *args):
    return capi.FastSite_Call(capi.FastSite_FromObject(site), PySequence_Fast_ITEMS(args), len(args), NULL)


def call_with_integer(site, long long integer, obj, int times=1):
    cdef capi.FastSiteValue[2] args
    cdef capi.FastSiteValue result
    args[0].i, args[1].object = integer, <PyObject*>obj
    for _ in range(times):
        capi.FastSite_CallUnboxed(capi.FastSite_FromObject(site), args, 2, &result)
    return result.i


def call_with_point(site, int x, double y, double step):
    cdef Point point = Point(x, y), moved
    cdef capi.FastSiteValue[2] args
    cdef capi.FastSiteValue result
    args[0].bytes, args[1].f, result.bytes = &point, step, &moved
    capi.FastSite_CallUnboxed(capi.FastSite_FromObject(site), args, 2, &result)
    return moved.x, moved.y


def call_for_object(site):
    cdef capi.FastSiteValue result
    capi.FastSite_CallUnboxed(capi.FastSite_FromObject(site), NULL, 0, &result)
    returned = <object>result.object
    Py_DECREF(returned)
    return returned
