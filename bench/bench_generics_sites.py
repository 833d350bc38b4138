"""What a typed site's checks cost, and what an unboxed call saves."""

import operator

import fastsite as fs
from bench.workloads import CALLS, compiled, loop
from tests.support import Asking

Typed = fs.CallSite[fs.int64, fs.int64, fs.int64]


def untyped_site():
    return fs.CallSite(Asking(lambda a, b: fs.Rule(fs.Guard.exact_types(int, int, members=()), operator.add)))


def typed_site(target):
    return Typed(Asking(lambda a, b: fs.Rule(fs.Guard(), target)))


def test_typed_site(race):
    sites = {"fastsite": typed_site(operator.add), "(untyped)": untyped_site(), "(direct)": operator.add}
    race({name: loop("f(x, x)", list(range(CALLS)), f=site) for name, site in sites.items()}, {}, CALLS)


def test_unboxed_call(race):
    loops = compiled("unboxed_loops.pyx")
    in_c, in_python, untyped = typed_site(loops.new_target(Typed)), typed_site(operator.add), untyped_site()
    sides = {
        "fastsite": lambda: loops.unboxed(in_c, CALLS),
        "(to a boxed target)": lambda: loops.unboxed(in_python, CALLS),
        "(boxed, untyped)": lambda: loops.boxed(untyped, CALLS),
    }
    race(sides, {}, CALLS)
