# Recursion over trees of any depth, for the pure-Python layers.

def trampoline(task: object, /) -> object:
    """Run a generator that recurses by yielding generators, each of which is answered with what it returns.

    Anything else that is yielded, or given as the task, is its own answer. An error ends the whole run.
    """
    cdef list waiting = []
    cdef bint finished = False
    value = task
    task = None
    while True:
        if not finished and is_python_generator(value):
            waiting.append(task)
            task, value = value, None
        elif finished:
            task = waiting.pop()
        if task is None:
            return value
        value = send_through(task, value, &finished)
