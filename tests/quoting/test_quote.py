"""Python functions, text and syntax trees as expression trees."""

import ast
import contextlib
import pickle
from pathlib import Path
from types import SimpleNamespace

import pytest

import fastsite as fs
from fastsite import expr as E

from .support import defined, imported

LIMIT = 30


def test_a_predicate_is_made_of_plain_nodes():
    tree = fs.quote(lambda p: p.age > 30, positions=False)
    match tree:
        case E.Lambda((p,), E.Binary("gt", E.Member(owner, "age"), E.Constant(30))):
            assert owner is p
        case _:
            pytest.fail(str(tree))
    assert str(fs.quote(lambda x: 1 < x <= 2 and x in LIMIT).body) == "1 < x <= 2 and x in LIMIT"


def test_a_tree_shares_the_closure_and_the_globals(monkeypatch):
    count = 0

    def step(by=2, *, times=1):
        nonlocal count
        count += by * times
        return count + LIMIT

    compiled = fs.compile(fs.quote(step))
    assert (compiled(), step(), count) == (32, 34, 4)
    monkeypatch.setitem(globals(), "LIMIT", 0)
    assert compiled(1, times=3) == count == 7


def test_parts_of_trees_keep_their_own_globals():
    other = defined("LIMIT = 1\ndef bump():\n    global LIMIT\n    LIMIT += 1\n    return LIMIT")
    theirs, ours = fs.quote(other["bump"]), fs.quote(lambda: LIMIT)
    assert fs.compile(E.tuple_(E.call(theirs), ours.body))() == (2, 30)
    assert fs.compile(ours.replace(body=theirs.body))() == other["LIMIT"] == 3
    del other["LIMIT"]
    with pytest.raises(NameError, match="'LIMIT' is not defined"):
        fs.compile(theirs.body)()


def test_lambdas_on_one_line_are_told_apart():
    functions = lambda: 1, lambda: 2, lambda x=0: x, (lambda: lambda: 3)(), lambda: (lambda: 4)(), lambda: None
    assert [fs.compile(fs.quote(each))() for each in functions] == [1, 2, 0, 3, 4, None]


def test_a_tree_pickles_with_its_module():
    by = 2
    copy = fs.compile(pickle.loads(pickle.dumps(fs.quote(lambda x: x * by + LIMIT))))
    assert copy(1) == 32 and copy.__globals__ is globals()


@pytest.mark.parametrize(
    ("source", "parameters"),
    [
        ("a * b + c", ["a", "b"]),
        ("  a * b + c", "a, b"),
        ("a * b + c", {"a": fs.int8, "b": int}),
        ("d = a * b\nd + c", ["a", "b"]),
        ("\n    if a:\n        return a * b + c\n", ["a", "b"]),
        ("\ufeff\td = '''\r\n\t\t\r\n'''\r\n\ta * b + len(d) // 4", ["a", "b"]),
        ("lambda a, b: a * b + c", None),
        ("def f(a, b, d=c):\n    return a * b + d", None),
        (ast.parse("a * b + c", mode="eval"), ["a", "b"]),
        (ast.parse("a * b + c", mode="eval").body, ["a", "b"]),
        (ast.parse("def f(a, b): return a * b + c").body[0], None),
        (ast.BinOp(ast.Name("b", ast.Load()), ast.Add(), ast.Constant(4)), ["a", "b"]),
    ],
)
def test_text_and_syntax_trees(source, parameters):
    assert fs.compile(fs.quote(source, parameters, globals={"c": 1}))(2, b=3) == 7


def test_named_parameters_can_have_types():
    assert [each.type for each in fs.quote("a", {"a": fs.int8, "b": int}).parameters] == [fs.int8, object]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (("1 +",), SyntaxError, "invalid syntax"),
        (("break",), SyntaxError, "'break' outside loop"),
        (("",), ValueError, "nothing to quote"),
        (("a", ["a b"]), ValueError, "must be an identifier, not 'a b'"),
        (("a", ["a", "a"]), SyntaxError, "duplicate"),
        ((len,), TypeError, "written in Python, not <built-in function len>"),
        ((Path().exists,), TypeError, "pass its __func__"),
        ((imported, ["a"]), TypeError, "has its own parameters"),
        ((eval("lambda: 1"),), OSError, "cannot find the source of <lambda>: Python has no text for <string>"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=words):
        fs.quote(*arguments)


@pytest.mark.parametrize("edited", ["def f(x): return x - 1 \n", "\n\ndef f(x): return x + 1\n", "def f(x: \n"])
def test_a_file_that_has_changed_is_refused(tmp_path, edited):
    (path := tmp_path / "edited.py").write_text("def f(x): return x + 1\n")
    function = imported(path).f
    assert fs.compile(function)(1) == 2
    path.write_text(edited)
    with pytest.raises(OSError, match=r"cannot find the source of f: .*edited\.py"):
        fs.quote(function)


@pytest.mark.parametrize(("head", "encoding"), [("", "utf-8-sig"), ("# coding: koi8-r\r\n", "koi8-r")])
def test_files_in_any_form(tmp_path, head, encoding):
    text = head + "if 1:\r\n\tя, f = 'я', lambda ю: 'ж' + ю + я\r\n\x0c\r\n\tg = lambda: 1\r\n"
    (path := tmp_path / "forms.py").write_bytes(text.encode(encoding))
    module = imported(path)
    assert (fs.compile(module.f)("-"), fs.compile(module.g)()) == ("ж-я", 1)


def test_a_compiled_function_is_quoted_as_its_tree():
    x = E.parameter("x")
    adder = fs.compile(E.lambda_([x], E.lambda_([], E.add(x, E.global_("y")))), globals={"y": 1})(2)
    assert fs.compile(fs.quote(adder))() == 3
    compiled = fs.compile(lambda by=1: LIMIT + adder() * by)
    compiled.__defaults__ = (2,)
    assert fs.compile(fs.quote(compiled))() == 36
    assert fs.compile(fs.quote(compiled.with_globals({"LIMIT": 0})))() == 6


def test_the_sql_example_agrees_with_python(capsys):
    example = imported(Path(__file__).parents[2] / "examples/sql_predicates.py")
    tricky, cities = "Ada' OR '1'='1", {"Paris", "Oslo"}
    predicates = [
        lambda p: p.age > LIMIT and not p.name.startswith("A"),
        lambda p: p.name == tricky,
        lambda p: 20 < p.age * 2 - 20 <= 62 or p.city in cities,
        lambda p: "l" in p.name and p.city is not None,
        lambda p: len(p.name) == max(3, 5),
    ]
    with contextlib.closing(example.database()) as connection:
        for predicate in predicates:
            expected = [
                row for row in example.PEOPLE if predicate(SimpleNamespace(name=row[0], age=row[1], city=row[2]))
            ]
            assert example.where(connection, "people", predicate) == expected
    assert example.to_sql(predicates[1]) == ('("name" IS ?)', [tricky])
    with pytest.raises(ValueError, match=r"SQL has nothing for `p\.name\.title\(\)`"):
        example.to_sql(lambda p: p.name.title())
    example.main()
    assert "['Ada', 'Alan']" in capsys.readouterr().out
