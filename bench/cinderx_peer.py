"""CinderX as a side of a race. It replaces the evaluator of its process, so it has a process of its own."""

import gc
import subprocess
import sys
import types
from contextlib import contextmanager, suppress
from importlib.util import find_spec

from bench.programs import load, path_of, warm


@contextmanager
def cinderx_side(name):
    """Gives {"CinderX": a function that runs the program once}, or {} if CinderX is not installed."""
    if not find_spec("cinderx"):
        yield {}
        return
    command = [sys.executable, "-m", __name__, name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:

        def run():
            process.stdin.write(b"\n")
            assert process.stdout.read(1) == b"\n", "CinderX's process has ended"

        run()
        yield {"CinderX": run}


def serve(name):
    from cinderx import jit

    jit.auto()
    run = warm(load(name))
    # Its own policy counts calls, and would leave a function with one long loop interpreted.
    for function in gc.get_objects():
        if isinstance(function, types.FunctionType) and function.__code__.co_filename == str(path_of(name)):
            with suppress(RuntimeError):  # It cannot compile every function.
                jit.force_compile(function)
    jit.wait_for_background_compiles()
    for _ in sys.stdin:
        run()
        print(flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
