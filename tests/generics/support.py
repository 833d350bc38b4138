import functools
import gc

import fastsite as fs
from tests.support import run_threads


@fs.struct
class Point:
    x: fs.int32
    y: fs.float64 = 0.0


@fs.struct
class Segment:
    visible: fs.boolean
    start: Point
    width: fs.uint8


def collect():
    for _ in range(3):
        gc.collect()


def outcomes_in_threads(*functions):
    """Starts the functions together, and returns what each returned or raised."""
    outcomes = [None] * len(functions)

    def run(position):
        try:
            outcomes[position] = functions[position]()
        except Exception as error:
            outcomes[position] = error

    run_threads(*[functools.partial(run, position) for position in range(len(functions))])
    return outcomes
