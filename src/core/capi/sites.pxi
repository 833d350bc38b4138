# The functions of the C API for sites. include/fastsite.h says what each does.

ctypedef int (*CTestFunction)(object data, Arguments args, size_t nargsf, PyObject* kwnames) except -1
ctypedef object (*CBindFunction)(object data, Call call)


cdef inline object object_or_none(PyObject* obj):
    return None if obj == NULL else <object>obj


@cython.final
@cython.internal
@cython.no_gc_clear
@cython.trashcan(True)
cdef class CBinder(Binder):
    cdef CBindFunction function
    cdef object data
    cdef str name

    def __init__(self):
        raise TypeError("only the C API makes C binders")

    def bind(self, Call call not None):
        if self.function == NULL or call.args is None:
            raise TypeError("this binder or call was never initialised")
        return self.function(self.data, call)

    def __repr__(self):
        return f"<C binder {self.name}>"


@cython.final
@cython.internal
@cython.no_gc_clear
cdef class CTest:
    cdef CTestFunction function
    cdef object data


cdef object run_c_test(CTest test, Arguments args, size_t nargsf, PyObject* kwnames):
    return test.function(test.data, args, nargsf, kwnames) != 0


cdef object api_site_new(object binder, Py_ssize_t maxsize):
    return CallSite(binder) if maxsize == -1 else CallSite(binder, maxsize=maxsize)


cdef PyObject* api_site_from_object(object site) except NULL:
    if not isinstance(site, CallSite):
        raise TypeError(f"expected a call site, not {site!r}")
    return <PyObject*>site


cdef int api_site_clear(object site) except -1:
    site.cache_clear()
    return 0


cdef object api_binder_new(const char* name, CBindFunction function, PyObject* data):
    cdef CBinder binder = CBinder.__new__(CBinder)
    binder.name, binder.function, binder.data = name.decode("utf-8"), function, object_or_none(data)
    return binder


cdef PyObject* api_call_args(Call call) noexcept:
    return <PyObject*>call.args


cdef PyObject* api_call_kwargs(Call call) noexcept:
    return <PyObject*>call.kwargs


cdef int api_call_is_unstable(Call call) noexcept:
    return call.unstable


cdef object api_rule_new(object guard, object target, bint weak):
    return Rule(guard, target, weak=weak)


cdef object api_target_new(vectorcallfunc function, PyObject* data):
    return new_c_target(function, object_or_none(data))


cdef object api_guard_always():
    return Guard()


cdef object api_guard_exact_type(Py_ssize_t position, object cls, PyObject* members):
    return class_guard(CHECK_TYPE, position, cls, object_or_none(members))


cdef object api_guard_exact_class(Py_ssize_t position, object cls, PyObject* members):
    return class_guard(CHECK_CLASS, position, cls, object_or_none(members))


cdef object api_guard_identical(Py_ssize_t position, object obj):
    return Guard.identical(position, obj)


cdef object api_guard_equal(Py_ssize_t position, object value):
    return Guard.equal(position, value)


cdef object api_guard_test(CTestFunction function, PyObject* data):
    cdef CTest test = CTest.__new__(CTest)
    test.function, test.data = function, object_or_none(data)
    return Guard.test(new_c_target(<vectorcallfunc>run_c_test, test))


cdef object api_guard_assuming(object assumption):
    return Guard.assuming(assumption)


cdef object api_guard_same_abcs():
    return Guard.same_abcs()


cdef object api_assumption_new(const char* name):
    return Assumption(name.decode("utf-8"))


cdef int api_assumption_invalidate(object assumption) except -1:
    if not isinstance(assumption, Assumption):
        raise TypeError(f"expected an Assumption, not {assumption!r}")
    assumption.invalidate()
    return 0
