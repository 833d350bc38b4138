"""Numeric kernels, in one source for fastsite and for numba, which ignores the annotations."""

import random
from typing import TypeVar

import fastsite as fs
from bench.workloads import define

SOURCES = {
    "sum": """
def kernel(xs: Array[T]) -> T:
    total: T = 0
    for i in range(len(xs)):
        total += xs[i]
    return total
""",
    "dot": """
def kernel(xs: Array[T], ys: Array[T]) -> T:
    total: T = 0
    for i in range(len(xs)):
        total += xs[i] * ys[i]
    return total
""",
    "sieve": """
def kernel(marks: Array[T]) -> int64:
    n: int64 = len(marks)
    count: int64 = 0
    for i in range(n):
        marks[i] = 1
    for i in range(2, n):
        if marks[i] != 0:
            count += 1
            j: int64 = i * i
            while j < n:
                marks[j] = 0
                j += i
    return count
""",
    "sort": """
def kernel(source: Array[T], xs: Array[T]) -> T:
    n: int64 = len(xs)
    for i in range(n):
        xs[i] = source[i]
    gap: int64 = n // 2
    while gap > 0:
        for i in range(gap, n):
            item: T = xs[i]
            j: int64 = i
            while j >= gap and xs[j - gap] > item:
                xs[j] = xs[j - gap]
                j -= gap
            xs[j] = item
        gap = gap // 2
    return xs[n // 2]
""",
    "matmul": """
def kernel(a: Array[T], b: Array[T], c: Array[T], n: int64) -> T:
    for i in range(n):
        for j in range(n):
            total: T = 0
            for k in range(n):
                total += a[i * n + k] * b[k * n + j]
            c[i * n + j] = total
    return c[n * n - 1]
""",
}
CASES = [
    ("sum", "int64"),
    ("sum", "float64"),
    ("dot", "int64"),
    ("dot", "float64"),
    ("sieve", "uint8"),
    ("sort", "int32"),
    ("sort", "float64"),
    ("matmul", "int64"),
    ("matmul", "float64"),
]
SIDE = 64


def arguments(name, item, length=20_000):
    dice = random.Random(1)

    def numbers(count=length):
        return fs.Array[getattr(fs, item)]([dice.randrange(256 if item == "uint8" else 10**6) for _ in range(count)])

    if name == "matmul":
        return [numbers(SIDE**2), numbers(SIDE**2), numbers(SIDE**2), SIDE]
    return [numbers() for _ in range(2 if name in ("dot", "sort") else 1)]


def function_of(name, item=None):
    """The plain function, whose T is the type of that name, or else a type variable."""
    return define(SOURCES[name], Array=fs.Array, int64=fs.int64, T=getattr(fs, item) if item else TypeVar("T"))[
        "kernel"
    ]
