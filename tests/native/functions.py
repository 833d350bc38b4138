from contextlib import contextmanager

import fastsite as fs
from fastsite import expr as E

# The first line of a program that runs in a process of its own.
SUMMING = "from tests.native.functions import E, fs, summing"


def increment(**options):
    x = E.parameter("x")
    return fs.compile(E.lambda_([x], E.add(x, 1), name="increment"), **options)


def summing(step=1, **options):
    """Adds up `range(0, n, step)`."""
    n, i, total = E.parameter("n"), E.variable("i"), E.variable("total")
    loop = E.while_(E.lt(i, n), E.block(E.update("add", total, i), E.update("add", i, step)))
    body = E.block(E.assign(i, 0), E.assign(total, 0), loop, total, variables=[i, total])
    return fs.compile(E.lambda_([n], body, name="summing"), **options)


@contextmanager
def configured(**options):
    previous = fs.configure(**options)
    try:
        yield
    finally:
        fs.configure(**previous)
