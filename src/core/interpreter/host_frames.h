/* CPython's own record of a running function, as far as we need it to make one for a guest. None of this is public. */
#ifndef FASTSITE_HOST_FRAMES_H
#define FASTSITE_HOST_FRAMES_H

#include "compat.h"

#if PY_VERSION_HEX < 0x03100000

#define Py_BUILD_CORE
#undef _PyGC_FINALIZED
#include <internal/pycore_frame.h>
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#endif
#undef Py_BUILD_CORE

typedef _PyInterpreterFrame HostFrame;

/* A host frame of ours borrows all that it refers to, until a frame object takes it over. */
#if PY_VERSION_HEX >= 0x030E0000
#define FS_REF(obj) ((_PyStackRef){.bits = (uintptr_t)(obj)})
#define FS_REFERENT(ref) PyStackRef_AsPyObjectBorrow(ref)
#define FS_NO_REF PyStackRef_NULL
#define fs_empty_stack(frame, count) ((frame)->stackpointer = (frame)->localsplus + (count))
#else
#define FS_REF(obj) ((void *)(obj))
#define FS_REFERENT(ref) ((PyObject *)(ref))
#define FS_NO_REF NULL
#define fs_empty_stack(frame, count) ((frame)->stacktop = (count))
#endif

#if PY_VERSION_HEX >= 0x030D0000
#define FS_CODE f_executable
#define FS_POSITION instr_ptr
#define fs_top_host_frame(state) (&(state)->current_frame)
#else
#define FS_CODE f_code
#define FS_POSITION prev_instr
#define fs_top_host_frame(state) (&(state)->cframe->current_frame)
#endif

#if PY_VERSION_HEX >= 0x030C0000
#define FS_FUNCTION f_funcobj
#else
#define FS_FUNCTION f_func
#endif

#define fs_first_code_unit(code) ((uintptr_t)((PyCodeObject *)(code))->co_code_adaptive)
#define fs_set_host_position(frame, address) ((frame)->FS_POSITION = (_Py_CODEUNIT *)(address))

/* The bytes that a frame of this code needs after its struct. */
#define fs_host_frame_extra(code) (((PyCodeObject *)(code))->co_nlocalsplus * sizeof(PyObject *))

static void fs_init_host_frame(HostFrame *frame, PyObject *code) {
    int count = ((PyCodeObject *)code)->co_nlocalsplus;
    memset(frame, 0, sizeof *frame);
    frame->FS_CODE = FS_REF(code);
    frame->owner = FRAME_OWNED_BY_THREAD;
    for (int i = 0; i < count; i++) frame->localsplus[i] = FS_NO_REF;
    fs_empty_stack(frame, count);
}

static inline void fs_set_host_function(HostFrame *frame, PyObject *function) {
    frame->FS_FUNCTION = FS_REF(function);
    frame->f_globals = ((PyFunctionObject *)function)->func_globals;
    frame->f_builtins = ((PyFunctionObject *)function)->func_builtins;
}

/* The frame object, made if need be, whether or not the frame is on a thread's stack. A new reference. */
static PyObject *fs_host_frame_object(HostFrame *frame) {
    if (frame->frame_obj != NULL) return Py_NewRef(frame->frame_obj);
    HostFrame **top = fs_top_host_frame(fs_thread_state()), *before = *top;
    *top = frame;
    PyObject *object = (PyObject *)PyEval_GetFrame();
    *top = before;
    return object == NULL ? PyErr_NoMemory() : Py_NewRef(object);
}

/* Parts a frame that has ended from its object. One that is still in use gets a copy of the frame, as in CPython's
 * take_ownership, which is not exported. No error may be pending. */
static void fs_release_frame_object(HostFrame *frame) {
    PyFrameObject *object = frame->frame_obj;
    if (Py_REFCNT(object) > 1) {
        PyFrameObject *back = PyFrame_GetBack(object);
        PyErr_Clear();
        PyObject *code = FS_REFERENT(frame->FS_CODE);
        HostFrame *copy = (HostFrame *)object->_f_frame_data;
        fs_init_host_frame(copy, Py_NewRef(code));
        fs_set_host_function(copy, Py_NewRef(FS_REFERENT(frame->FS_FUNCTION)));
        copy->f_locals = Py_NewRef(frame->f_locals);
        copy->FS_POSITION = frame->FS_POSITION;
        copy->owner = FRAME_OWNED_BY_FRAME_OBJECT;
        object->f_back = back;
        object->f_frame = copy;
        if (!PyObject_GC_IsTracked((PyObject *)object)) PyObject_GC_Track(object);
    }
    frame->frame_obj = NULL;
    Py_DECREF(object);
}

/* Whether a frame that CPython makes for this function is as the code above expects. */
static int fs_knows_host_frames(PyObject *function, PyObject *locals) {
    PyThreadState *state = fs_thread_state();
    PyObject *code = PyFunction_GET_CODE(function), *globals = PyFunction_GET_GLOBALS(function);
    PyFrameObject *running = PyEval_GetFrame(), *made = (PyFrame_New)(state, (PyCodeObject *)code, globals, locals);
    if (made == NULL) return -1;
    HostFrame *frame = (HostFrame *)made->_f_frame_data;
    int known = made->f_frame == frame && FS_REFERENT(frame->FS_CODE) == code && frame->f_globals == globals &&
                frame->f_locals == locals && frame->owner == FRAME_OWNED_BY_FRAME_OBJECT &&
                (uintptr_t)frame->FS_POSITION - fs_first_code_unit(code) == (uintptr_t)PyFrame_GetLasti(made) &&
                running != NULL && running->f_frame == *fs_top_host_frame(state) &&
                running->f_frame->frame_obj == running;
    Py_DECREF(made);
    return known;
}

#else

/* On a version that has not been checked, guests have no frames but those in tracebacks. */
typedef struct HostFrame {
    struct HostFrame *previous;
    PyObject *f_locals, *frame_obj;
} HostFrame;

#define fs_knows_host_frames(function, locals) 0
#define fs_top_host_frame(state) ((HostFrame **)NULL)
#define fs_first_code_unit(code) 0
#define fs_host_frame_extra(code) 0
#define fs_host_frame_object(frame) PyErr_NoMemory()
#define fs_set_host_position(frame, address) ((void)0)
#define fs_init_host_frame(frame, code) ((void)0)
#define fs_set_host_function(frame, function) ((void)0)
#define fs_release_frame_object(frame) ((void)0)

#endif

typedef struct Frame Frame;
static Py_NO_INLINE void fs_link_shadows(Frame *);
static Py_NO_INLINE void fs_release_unusual_frame(Frame *);

#endif
