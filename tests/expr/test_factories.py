"""Types are inferred and checked as a tree is built, and scopes before it runs."""

import pytest

import fastsite as fs
from fastsite import expr as E

i, small, real = E.variable("i", fs.int64), E.variable("small", fs.int8), E.variable("real", fs.float64)
x, text, flag = E.variable("x"), E.variable("text", str), E.variable("flag", fs.boolean)
label, valued = E.label_target("there"), E.label_target("valued", fs.int64)


@pytest.mark.parametrize(
    ("node", "cls"),
    [
        (E.add(1, 2), object),
        (E.add(1, i), fs.int64),
        (E.add(i, x), object),
        (E.mul(real, 2), fs.float64),
        (E.truediv(i, 2), fs.float64),
        (E.lt(i, 2), fs.boolean),
        (E.lt(x, 2), object),
        (E.is_(x, None), fs.boolean),
        (E.and_also(flag, True), fs.boolean),
        (E.or_else(flag, x), object),
        (E.condition(x, i, 1), fs.int64),
        (E.condition(x, 1, 2, fs.int8), fs.int8),
        (E.condition(x, text, E.throw(KeyError)), str),
        (E.condition(x, i, real), object),
        (E.if_(x, i, i), E.void),
        (E.switch(x, (1, i), default=0), fs.int64),
        (E.switch(x, (1, i)), E.void),
        (E.block(), E.void),
        (E.loop(E.empty(), valued), fs.int64),
        (E.return_(1), E.never),
        (E.new(dict), dict),
        (E.index(E.zeros(fs.int8, 1), 0), fs.int8),
        (E.index(E.zeros(fs.int8, 1), slice(1)), object),
        (E.default(fs.float32), fs.float32),
    ],
    ids=repr,
)
def test_types(node, cls):
    assert node.type is cls


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: E.add(i, small), "one type, not int64 and int8"),
        (lambda: E.add(i, 1.5), "int64 takes an integer"),
        (lambda: E.add(small, 200), "200 is out of range for int8"),
        (lambda: E.lshift(real, 1), "lshift is not defined on float64"),
        (lambda: E.add(flag, flag), "not defined on boolean"),
        (lambda: E.wrapping_add(x, 1), "takes an integer value type"),
        (lambda: E.binary("plus", 1, 2), "'plus' is not one of the operators"),
        (lambda: E.coalesce(i, 1), "never None"),
        (lambda: E.convert(real, fs.int8, wrapping=True), "between integer value types"),
        (lambda: E.assign(i, x), "must be int64, not object"),
        (lambda: E.assign(text, 1), "is not a str"),
        (lambda: E.assign(E.add(x, 1), 1), "cannot assign to"),
        (lambda: E.delete(i), "always set"),
        (lambda: E.variable("v", "int"), "must be a class"),
        (lambda: E.variable(None), "must be a str"),
        (lambda: E.type_is(x, fs.int64), "no object is an instance"),
        (lambda: E.type_is(x, 1), "needs a class"),
        (lambda: E.call(x, E.keyword("a", 1), 2), "positional argument follows"),
        (lambda: E.call(x, E.keyword("a", 1), a=2), "'a' appears twice"),
        (lambda: E.add(x, E.star(x)), "not an expression"),
        (lambda: E.dynamic(len, x), "Binder"),
        (lambda: E.array(fs.int8, i), "must be int8"),
        (lambda: E.block(variables=[x, x]), "'x' appears twice"),
        (lambda: E.block(variables=["x"]), "variables of a block"),
        (lambda: E.switch(i, (small, 1)), "one type"),
        (lambda: E.goto(valued), "must be int64, not void"),
        (lambda: E.break_(None, 1), "needs a label"),
        (lambda: E.loop(x, continue_label=valued), "cannot carry a value"),
        (lambda: E.for_range(x, 0, 1, x), "integer value type"),
        (lambda: E.try_(x), "needs a catch"),
        (lambda: E.catch(int, x), "not an exception class"),
        (lambda: E.throw(i), "not an exception"),
        (lambda: E.at(("file", "1"), x), "Span"),
        (lambda: E.at(("file", 1, -1), x), "columns"),
        (lambda: E.block([x, x]), "list of nodes is not a node"),
        (lambda: E.lambda_(x, x), "list of parameters"),
        (lambda: E.for_range("i", 0, 1, x), "counts in a variable"),
        (lambda: E.lambda_([x, E.parameter("x")], x), "'x' appears twice"),
        (lambda: E.lambda_([E.parameter("a", default=1), x], x), "'x' has no default"),
        (lambda: E.lambda_([E.parameter("a", kind="keyword_only"), x], x), "out of order"),
        (lambda: E.parameter("a", kind="optional"), "kind of a parameter"),
        (lambda: E.Binary("add", x, 1), "the right of Binary must be a node"),
        (lambda: bool(E.eq(x, 1)), "no truth value"),
    ],
)
def test_a_factory_says_what_is_wrong(build, message):
    with pytest.raises((TypeError, ValueError, OverflowError), match=message):
        build()


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (E.block(E.block(variables=[x]), x), "variable 'x' is used outside"),
        (E.lambda_([], E.lambda_([], E.assign(i, 1))), "variable 'i'"),
        (E.lambda_([x, E.parameter("p", default=x)], 0), "variable 'x'"),
        (E.block(E.try_(0, E.catch(KeyError, 0, variable=x)), x), "variable 'x'"),
        (E.quote(x), "variable 'x'"),
        (E.goto(label), "label 'there', which it does not place"),
        (E.block(E.label(label), E.lambda_([], E.goto(label))), "label 'there', which it does not place"),
        (E.block(E.label(label), E.label(label)), "'there' twice"),
        (E.block(E.goto(label), E.neg(E.label(label))), "cannot jump to the label 'there'"),
        (E.block(E.goto(label), E.block(E.label(label), variables=[x])), "cannot jump"),
        (E.block(E.goto(label), E.try_(E.label(label), finally_=E.empty())), "cannot jump"),
        (E.try_(E.goto(label), E.catch(KeyError, E.label(label))), "cannot jump"),
        (E.try_(E.goto(label), finally_=E.label(label)), "cannot jump"),
        (E.try_(E.label(label), fault=E.goto(label)), "cannot jump"),
        (E.block(E.loop(E.empty(), label), E.goto(label)), "cannot jump"),
        (E.loop(E.lambda_([], E.break_())), "break outside any loop"),
        (E.rethrow(), "rethrow outside any catch"),
        (E.await_(E.yield_from([])), "cannot use yield_from"),
    ],
    ids=repr,
)
def test_what_refers_to_nothing_is_reported_by_compile(tree, message):
    with pytest.raises(E.ScopeError, match=message):
        fs.compile(tree)


def test_results_are_checked_by_compile():
    with pytest.raises(TypeError, match="returns int64, not float64"):
        fs.compile(E.lambda_([real], E.return_(real), returns=fs.int64))
    with pytest.raises(TypeError, match="needs its label and a value"):
        fs.compile(E.loop(E.break_(), valued))


def test_a_target_may_have_a_position():
    target = E.at(("file", 1), E.at(("file", 2), i))
    for node in E.assign(target, 1), E.update("add", target, 1):
        assert (node.span.line, node.body.target, node.type) == (2, i, fs.int64)


def test_an_open_expression_is_explained_as_a_function_of_its_variables():
    assert "lambda(x, i: int64)" in fs.explain(E.add(x, i))


def test_free_variables():
    assert E.free_variables(E.block(E.lambda_([x], E.add(x, i)), text, real, variables=[real])) == (i, text)


def test_a_dict_takes_pairs_and_mappings():
    assert fs.compile(E.dict_((1, "a"), E.double_star({1: "b", 2: "c"}), (2, "d")))() == {1: "b", 2: "d"}
    with pytest.raises(TypeError, match="not a mapping"):
        fs.compile(E.dict_(E.double_star([(1, 2)])))()
    for entry in ("ab", x, (1, 2, 3), E.star(x)):
        with pytest.raises(TypeError, match="a pair of a key and a value"):
            E.dict_(entry)
    with pytest.raises(TypeError, match="not an expression"):
        E.dict_((1, E.star(x)))


def test_a_node_later_in_a_list_is_not_taken_for_data():
    with pytest.raises(TypeError, match="a list of nodes"):
        E.call(print, [1, x])


def test_a_plain_value_may_be_a_finally_or_fault_block():
    assert fs.compile(E.try_(1, fault=0, finally_=0))() == 1


def test_a_file_name_that_tracebacks_cannot_show_is_refused():
    with pytest.raises(ValueError, match="null character"):
        E.at(("a\0b", 1), x)
