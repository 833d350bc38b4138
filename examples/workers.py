"""Sends structs, arrays, and dispatched and compiled functions to other processes. Run it: python examples/workers.py

With `dask` as an argument it uses a Dask cluster on this machine (pip install 'dask[distributed]').
"""

import math
import multiprocessing
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import fastsite as fs

T = TypeVar("T")
Map = Callable[[Callable[..., Any], list[Any]], Iterable[Any]]


@fs.struct
class Point:
    x: fs.float64
    y: fs.float64


@fs.compile
def path_length(points: fs.Array[Point]) -> fs.float64:
    total: fs.float64 = 0.0
    for i in range(1, len(points)):
        dx, dy = points[i].x - points[i - 1].x, points[i].y - points[i - 1].y
        total += math.sqrt(dx * dx + dy * dy)
    return total


@fs.generic
def largest(items: fs.Array[T]) -> T:
    best = items[0]
    for item in items:
        best = max(best, item)
    return best


@fs.dispatch
def summary(points: fs.Array[Point]) -> str:
    return f"a path of length {path_length(points)}"


@fs.dispatch
def summary(numbers: fs.Array[fs.int32] | fs.Array[fs.float32]) -> str:  # noqa: F811
    return f"numbers up to {largest(numbers)}"


@contextmanager
def pool_of_processes() -> Iterator[Map]:
    """The workers import this file, so the functions travel as their names."""
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        yield pool.map


@contextmanager
def dask_cluster() -> Iterator[Map]:
    """The workers could be on other machines, so the functions and `Point` travel as copies."""
    from distributed import Client, LocalCluster

    # With no dashboard, the scheduler still serves a status page. This keeps that on loopback too.
    private = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(host="127.0.0.1", n_workers=2, **private) as cluster, Client(cluster) as client:
        yield lambda function, items: client.gather(client.map(function, items))


if __name__ == "__main__":
    work = [
        fs.Array[Point]([Point(3 * n, 4 * n) for n in range(1001)]),
        fs.Array[fs.int32](range(1000)),
        fs.Array[fs.float32]([0.5, 2.5, 1.5]),
    ]
    with dask_cluster() if "dask" in sys.argv[1:] else pool_of_processes() as map_:
        print(*map_(summary, work), sep="\n")
