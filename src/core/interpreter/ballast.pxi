# Boxing a number or making a frame cannot fail in the middle of machine code. So when memory runs out, a piece of this
# reserve is given up, and MemoryError is raised at the next loop edge or call. Until the piece has been taken again no
# machine code is entered; the other pieces serve that which is running already.

from libc.stdlib cimport free, malloc

cdef extern from "Python.h":
    void Py_FatalError(const char*)
    int PyThreadState_SetAsyncExc(unsigned long thread, PyObject* error)

cdef enum:
    BALLAST_PIECES = 16
    BALLAST_PIECE_BYTES = 256 << 10

# Filled from the first, and emptied from the last.
cdef void* ballast[BALLAST_PIECES]


cdef inline bint has_ballast() noexcept:
    return likely(fs_load(&ballast[BALLAST_PIECES - 1]) != NULL) or take_ballast()


@cython.callspec("Py_NO_INLINE")
cdef bint take_ballast() noexcept:
    cdef int i
    cdef bint is_whole = True
    fs_begin_write()
    for i in range(BALLAST_PIECES):
        if is_whole and ballast[i] == NULL:
            fs_store(&ballast[i], malloc(BALLAST_PIECE_BYTES))
            is_whole = ballast[i] != NULL
    fs_end_reorder()
    return is_whole


cdef void drop_ballast() noexcept:
    cdef int count = BALLAST_PIECES
    fs_begin_write()
    while count and ballast[count - 1] == NULL:
        count -= 1
    if count == 0:
        Py_FatalError("fastsite: out of memory in machine code")
    free(ballast[count - 1])
    fs_store(&ballast[count - 1], NULL)
    fs_end_reorder()
    clear_error()
    PyThreadState_SetAsyncExc(thread_identity(), <PyObject*>MemoryError)
