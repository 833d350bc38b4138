"""Outside programs, loaded unchanged from where they are installed, by CPython or by the Python front end."""

import builtins
import importlib.util
import os
import sys
import types
from pathlib import Path
from time import perf_counter

import fastsite as fs
from fastsite.languages.python import translate

# What one run of each does, at pyperformance's own sizes.
PYSTONE = {"pystone": "pystones(20_000)"}
TUNED = {
    "richards": "Richards().run(1)",
    "deltablue": "delta_blue(100)",
    "nbody": "bench_nbody(1, DEFAULT_REFERENCE, DEFAULT_ITERATIONS)",
    "fannkuch": "fannkuch(DEFAULT_ARG)",
    "spectral_norm": "bench_spectral_norm(1)",
    "float": "benchmark(POINTS)",
}
OTHERS = {
    "go": "versus_cpu()",
    "hexiom": "main(1, DEFAULT_LEVEL)",
    "nqueens": "bench_n_queens(8)",
    "raytrace": "bench_raytrace(1, DEFAULT_WIDTH, DEFAULT_HEIGHT, None)",
    "scimark": "[function(1, *args) for function, *args in BENCHMARKS.values()]",
    "pyflate": "bench_pyflake(1, os.path.join(os.path.dirname(__file__), 'data', 'interpreter.tar.bz2'))",
    "meteor_contest": "bench_meteor_contest(1, *(board := get_puzzle(WIDTH, HEIGHT))[::2], SOLVE_ARG,"
    " get_footprints(*board), get_senh(*board[:2]))",
    "generators": "bench_generators(1)",
    "comprehensions": "bench_comprehensions(200)",
    "richards_super": "Richards().run(1)",
}
PROGRAMS = PYSTONE | TUNED | OTHERS


def path_of(name):
    """None if it is not installed. PyStone is CPython 3.6's `test/pystone.py`: set PYSTONE, or have it in pyenv."""
    if name == "pystone":
        found = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/3.6*/lib/*/test/pystone.py")
        return Path(os.environ["PYSTONE"]) if "PYSTONE" in os.environ else next(found, None)
    spec = importlib.util.find_spec("pyperformance")
    return spec and Path(spec.origin).parent / f"data-files/benchmarks/bm_{name}/run_benchmark.py"


def load(name, tier=None):
    """A function that runs the program once: in this tier of fastsite, or in CPython."""
    path = path_of(name)
    module = types.ModuleType(f"{name}_{tier}")
    module.__builtins__, module.__file__ = builtins, str(path)
    sys.modules[module.__name__] = module
    if tier is None:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    else:
        fs.compile(translate(path.read_bytes(), str(path)), globals=vars(module), tier=tier)()
    return eval(f"lambda: {PROGRAMS[name]}", vars(module))


def warm(run, seconds=1.0):
    """Runs a program for a while, and waits for the compilations that this sets off."""
    for _ in range(4):
        end = perf_counter() + seconds / 4
        while perf_counter() < end:
            run()
        fs.finish_compiling()
    return run
