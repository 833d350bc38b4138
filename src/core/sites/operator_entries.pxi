# Ways into built-in targets. CPython calls a built-in function straight from bytecode, so a site that stands in for one
# has to save what it can after its own test.

import _operator

cdef object add_function = _operator.add, subtract_function = _operator.sub, multiply_function = _operator.mul

cdef extern from "Python.h":
    PyObject* add_objects "PyNumber_Add"(PyObject*, PyObject*)
    PyObject* subtract_objects "PyNumber_Subtract"(PyObject*, PyObject*)
    PyObject* multiply_objects "PyNumber_Multiply"(PyObject*, PyObject*)
    PyObject* int_object "PyLong_FromLong"(long)


cdef PyObject* enter_built_in(PyObject* callee, Arguments args, size_t nargsf, PyObject* kwnames) noexcept:
    return call_owned(new_ref(callee), args, nargsf, kwnames)


# These are for rules of two positional arguments.

@cython.callspec("Py_ALWAYS_INLINE")
cdef inline PyObject* calculate(char op, PyObject* left, PyObject* right) noexcept:
    cdef size_t a, b
    cdef double x, y
    if type_of(left) == type_of(right):
        if op != c'*' and fs_read_small_index(left, &a) and fs_read_small_index(right, &b):
            return int_object(<long>(a + b if op == c'+' else a - b))
        if type_of(left) == <PyTypeObject*>float:
            x, y = float_value(left), float_value(right)
            return new_float(x + y if op == c'+' else x - y if op == c'-' else x * y)
        if op == c'+' and type_of(left) == <PyTypeObject*>str:
            return concatenate_strs(left, right)
    if op == c'+':
        return add_objects(left, right)
    return subtract_objects(left, right) if op == c'-' else multiply_objects(left, right)


cdef PyObject* enter_add(PyObject* _callee, Arguments args, size_t _nargsf, PyObject* _kwnames) noexcept:
    return calculate(c'+', args[0], args[1])


cdef PyObject* enter_subtract(PyObject* _callee, Arguments args, size_t _nargsf, PyObject* _kwnames) noexcept:
    return calculate(c'-', args[0], args[1])


cdef PyObject* enter_multiply(PyObject* _callee, Arguments args, size_t _nargsf, PyObject* _kwnames) noexcept:
    return calculate(c'*', args[0], args[1])


cdef vectorcallfunc entry_of_built_in(object target, bint takes_two) noexcept:
    if takes_two and target is add_function:
        return enter_add
    if takes_two and (target is subtract_function or target is multiply_function):
        return enter_subtract if target is subtract_function else enter_multiply
    return enter_built_in
