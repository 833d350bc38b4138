# Where the core meets picklers. The formats and their versions are in fastsite._pickling.
#
# cloudpickle copies what a worker could not import, and has no hook for it. It takes anything that claims to be a
# function apart by its code, and makes any class again by calling the metaclass. So our functions show it their real
# class, and our classes give it a recipe in the place of their bases.

from cpython.dict cimport PyDict_Contains
from cpython.module cimport PyImport_ImportModule

cdef extern from "Python.h":
    PyObject* PyEval_GetGlobals()

# A public function of cloudpickle. It tells that module's globals from others, in vendored copies too.
CLOUDPICKLE_MARK = "list_registry_pickle_by_value"


cdef object pickling():
    return PyImport_ImportModule(b"fastsite._pickling")


cdef bint is_cloudpickle_calling() except -1:
    cdef PyObject* caller = PyEval_GetGlobals()
    return caller != NULL and PyDict_Contains(<object>caller, CLOUDPICKLE_MARK)


cdef object class_shown_by(object function, object claimed):
    return type(function) if is_cloudpickle_calling() else claimed
