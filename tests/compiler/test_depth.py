"""Nothing takes C stack in proportion to the depth of a tree, a recursion or a chain of objects."""

import pytest

from ..support import run_python

PRELUDE = """
import gc, pickle, sys, threading
import fastsite as fs
from fastsite import expr as E
from tests.compiler.support import countdown, function_of

def on_a_small_stack(job):
    threading.stack_size(256 * 1024)
    thread = threading.Thread(target=lambda: print(job()))
    thread.start()
    thread.join()
"""

DEEP = {
    "left": ("E.add(tree, 1)", 100_000, 100_001),
    "right": ("E.add(x, tree)", 100_000, 100_001),
    "else": ("E.condition(E.eq(x, 0), 0, tree)", 30_000, 1),
    "and": ("E.and_also(tree, x)", 30_000, 1),
    "scopes": ("E.block(E.assign(v := E.variable('v'), tree), v, variables=[v])", 20_000, 1),
    "try": ("E.try_(E.return_(tree), finally_=E.empty())", 10_000, 1),
    "lambdas": ("E.call(E.lambda_([], tree))", 10_000, 1),
}


@pytest.mark.parametrize("shape", DEEP)
def test_a_deep_tree(shape):
    step, depth, result = DEEP[shape]
    source = f"""
def job():
    tree = x = E.parameter("x")
    for _ in range({depth}):
        tree = {step}
    tree = E.lambda_([x], tree)
    assert len(str(tree)) < 1200 * {depth}
    if {shape == "left"}:
        tree = pickle.loads(pickle.dumps(E.rewrite(tree, lambda part: part.replace())))
    sys.setrecursionlimit({depth + 100 if shape == "lambdas" else 100})
    cycle = [fs.compile(tree)]
    cycle.append(cycle)
    result = cycle[0](1)
    del tree, cycle
    gc.collect()
    return result
on_a_small_stack(job)
"""
    assert run_python(PRELUDE + source) == str(result)


def test_a_long_block():
    source = """
x = E.parameter("x")
tree = E.lambda_([x], E.block(*[E.assign(x, E.add(x, i)) for i in range(100_000)]))
print(str(tree).count("\\n"), fs.compile(tree)(0))
"""
    assert run_python(PRELUDE + source) == f"100001 {sum(range(100_000))}"


def test_recursion_a_million_deep():
    source = """
sys.setrecursionlimit(1_000_100)
on_a_small_stack(lambda: countdown()(1_000_000))
sys.setrecursionlimit(500)
function = countdown()
try:
    function(1_000_000)
except RecursionError:
    print(function(450))
"""
    assert run_python(PRELUDE + source).split() == ["1000000", "450"]


@pytest.mark.parametrize(
    "body",
    [
        "E.call(sorted, [1], key=E.current_function())",
        "E.call(lambda f: f(1), E.current_function())",
        "E.yield_from(E.call(E.current_function(), x))",
    ],
)
def test_recursion_through_c_ends_in_an_error(body):
    source = f"""
sys.setrecursionlimit(10_000_000)
def job():
    try:
        list(function_of(lambda x: {body})(1))
    except RecursionError:
        return "refused"
on_a_small_stack(job)
"""
    assert run_python(PRELUDE + source) == "refused"


CHAINS = {
    "closures": "function_of(lambda rest: E.lambda_([], rest))",
    "defaults": "function_of(lambda rest: E.lambda_([E.parameter('rest', default=rest)], 0))",
    "arrays": "function_of(lambda rest: E.array(object, rest))",
    "unstarted generators": "function_of(lambda rest: E.yield_())",
    "suspended generators": "started(function_of(lambda rest: E.try_(E.yield_(), finally_=E.call(closed.append, 1))))",
}


@pytest.mark.parametrize("link", CHAINS)
def test_freeing_a_chain_a_million_long(link):
    source = f"""
import weakref
closed = []
def started(function):
    return lambda rest: (generator := function(rest), next(generator))[0]
def job():
    link, chain = {CHAINS[link]}, set()
    end = weakref.ref(chain)
    for _ in range(1_000_000):
        chain = link(chain)
    del chain
    return end(), len(closed)
on_a_small_stack(job)
"""
    assert run_python(PRELUDE + source) == f"(None, {1_000_000 if link == 'suspended generators' else 0})"


def test_freeing_a_chain_of_functions_that_are_each_others_constants():
    source = """
def job():
    function = int
    for _ in range(20_000):
        function = fs.compile(E.constant(function))
        function()
    del function
    return "freed"
on_a_small_stack(job)
"""
    assert run_python(PRELUDE + source) == "freed"
