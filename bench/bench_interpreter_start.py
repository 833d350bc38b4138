"""What it costs to get from nothing to a first result, and to keep many small functions."""

import ast
import gc
import tracemalloc

import pytest

import fastsite as fs
from fastsite import expr as E


def tree_predicate(limit):
    """Ten nodes: `lambda x: x.real > limit and x % 2`, less the lambda."""
    x = E.parameter("x")
    return E.lambda_([x], E.and_also(E.gt(E.member(x, "real"), limit), E.eq(E.mod(x, 2), 0)))


def load(name):
    return ast.Name(name, ast.Load())


def ast_function(body):
    arguments = ast.arguments(posonlyargs=[], args=[ast.arg("x")], kwonlyargs=[], kw_defaults=[], defaults=[])
    module = ast.Module([ast.FunctionDef("f", arguments, body, decorator_list=[])], type_ignores=[])
    namespace = {}
    exec(compile(ast.fix_missing_locations(module), "<ast>", "exec"), namespace)
    return namespace["f"]


def ast_predicate(limit):
    large = ast.Compare(ast.Attribute(load("x"), "real", ast.Load()), [ast.Gt()], [ast.Constant(limit)])
    even = ast.Compare(ast.BinOp(load("x"), ast.Mod(), ast.Constant(2)), [ast.Eq()], [ast.Constant(0)])
    return ast_function([ast.Return(ast.BoolOp(ast.And(), [large, even]))])


def tree_tiny(limit):
    x = E.parameter("x")
    return E.lambda_([x], E.add(x, limit))


def ast_tiny(limit):
    return ast_function([ast.Return(ast.BinOp(load("x"), ast.Add(), ast.Constant(limit)))])


def tree_statements(count):
    x, y = E.parameter("x"), E.variable("y")
    statements = [
        E.if_(E.gt(y, i), E.assign(y, E.sub(y, E.call(abs, x))), E.assign(y, E.add(E.mul(y, 2), i)))
        for i in range(count)
    ]
    return E.lambda_([x], E.block(E.assign(y, x), *statements, y, variables=[y]))


def ast_statements(count):
    def assign(value):
        return ast.Assign([ast.Name("y", ast.Store())], value)

    statements = [
        ast.If(
            ast.Compare(load("y"), [ast.Gt()], [ast.Constant(i)]),
            [assign(ast.BinOp(load("y"), ast.Sub(), ast.Call(load("abs"), [load("x")], [])))],
            [assign(ast.BinOp(ast.BinOp(load("y"), ast.Mult(), ast.Constant(2)), ast.Add(), ast.Constant(i)))],
        )
        for i in range(count)
    ]
    return ast_function([assign(load("x")), *statements, ast.Return(load("y"))])


FUNCTIONS = {
    "3 nodes": (tree_tiny, ast_tiny, 1),
    "10 nodes": (tree_predicate, ast_predicate, 30),
    "10 statements": (tree_statements, ast_statements, 10),
    "1000 statements": (tree_statements, ast_statements, 1000),
}


@pytest.mark.parametrize("function", FUNCTIONS)
def test_first_result(race, function):
    make_tree, make_python, size = FUNCTIONS[function]
    sides = {"fastsite": lambda: fs.compile(make_tree(size))(42), "ast": lambda: make_python(size)(42)}
    assert sides["fastsite"]() == sides["ast"]()
    race(sides, {"ast": 1}, rounds=8)


def test_memory_of_warm_predicates(record):
    def measure(count=50_000):
        fs.compile(tree_predicate(0))(1)
        gc.collect()
        tracemalloc.start()
        predicates = [fs.compile(tree_predicate(limit)) for limit in range(count)]
        for predicate in predicates:
            for value in (10**6, 10**6 + 1, 0):
                predicate(value)
        gc.collect()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return {"fastsite": size / count, "budget": 3000}

    record(measure, {"budget": 1}, "bytes")
