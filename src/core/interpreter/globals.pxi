# Global variables: the items of a dict that a function holds, with its built-ins behind them.

cdef extern from "Python.h":
    bint is_module "PyModule_Check"(object)
    PyObject* dict_of_module "PyModule_GetDict"(object) except NULL

cdef object PYTHON_BUILTINS = vars(__import__("builtins"))


cdef object builtins_for(object namespace):
    """The built-ins that CPython would give a function with these globals."""
    builtins = (<dict>namespace).get("__builtins__", PYTHON_BUILTINS)
    return <object>dict_of_module(builtins) if is_module(builtins) else builtins


cdef inline object item_or_no_value(object mapping, object name):
    if type(mapping) is dict:
        return (<dict>mapping).get(name, NO_VALUE)
    try:
        return mapping[name]
    except KeyError:
        return NO_VALUE


cdef Instruction* do_load_global(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    name = <object>object_at(frame, pc.b)
    value = item_or_no_value((<Function>frame.function).globals, name)
    if value is NO_VALUE:
        value = item_or_no_value((<Function>frame.function).builtins, name)
        if value is NO_VALUE:
            raise ask_errors(<Code>frame.body.code, "undefined_global", (name,))
    return finish_with(frame, pc, value)


cdef Instruction* do_store_global(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    name, value = <object>object_at(frame, pc.b), <object>object_at(frame, pc.c)
    (<Function>frame.function).globals[name] = value
    drop_operands(frame, pc)
    return pc + 1


cdef Instruction* do_delete_global(Machine* machine, Frame* frame, Instruction* pc) except NULL:
    name = <object>object_at(frame, pc.b)
    cdef bint is_defined = True
    try:
        del (<Function>frame.function).globals[name]
    except KeyError:
        is_defined = False
    if not is_defined:
        raise ask_errors(<Code>frame.body.code, "undefined_global", (name,))
    drop_operands(frame, pc)
    return pc + 1
