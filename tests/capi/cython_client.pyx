# A client of fastsite.pxd. Its site doubles its argument.

cimport fastsite as api
from cpython.object cimport PyObject

api.FastSite_Import()


cdef object multiply(object factor, api.FastSiteArgs args, size_t _nargsf, PyObject* _kwnames):
    return <object>args[0] * factor


cdef object bind(object factor, api.FastSiteCall* call):
    x, = <tuple>api.FastSiteCall_Args(call)
    guard = api.FastSiteGuard_ExactType(0, type(x), ()) & api.FastSiteGuard_SameABCs()
    return api.FastSiteRule_New(guard, api.FastSiteTarget_New(multiply, factor), False)


site = api.FastSite_New(api.FastSiteBinder_New("Doubler", bind, 2), api.FASTSITE_DEFAULT_MAXSIZE)


def double(x):
    cdef PyObject* argument = <PyObject*>x
    return api.FastSite_Call(api.FastSite_FromObject(site), &argument, 1, NULL)
