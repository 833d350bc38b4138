"""Trees as data: matching, rewriting, printing, pickling, and nodes of one's own."""

import copy
import pickle
import textwrap
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E

x, y = E.parameter("x"), E.variable("y", fs.int64)


@E.node
class Square(E.Reducible):
    operand: E.Node
    note: str = "none"

    def reduce(self):
        value = E.variable("value", self.operand.type)
        return E.block(E.assign(value, self.operand), E.mul(value, value), variables=[value])

    def check(self):
        return super().check()


def test_nodes_are_immutable():
    node = E.add(x, 1)
    with pytest.raises(AttributeError, match="immutable"):
        node.left = y
    with pytest.raises(AttributeError, match="immutable"):
        del node.left
    assert (str(node.replace(op="sub")), str(node)) == ("x - 1", "x + 1")
    assert node.children == (x, node.right)


def test_a_node_is_freed_with_its_fields_and_weak_references():
    class Noted(Square):
        pass

    value, died = {1}, []
    nodes = [E.constant(value), Square(E.constant(value)), Noted(E.constant(value))]
    refs = [weakref.ref(each, died.append) for each in (*nodes, value)]
    del value, nodes
    assert len(died) == len(refs)


def test_match():
    match E.call(E.member(x, "f"), E.add(x, 1)):
        case E.Call(E.Member(target, name="f"), [E.Binary("add", E.Parameter("x"), E.Constant(value))]):
            assert (target, value) == (x, 1)
        case _:
            pytest.fail("no match")


def test_a_visitor_shares_what_it_does_not_change():
    class Fold(E.Visitor):
        def enter(self, part):
            return part if isinstance(part, E.Lambda) else None

        def visit_Binary(self, node):
            match node:
                case E.Binary("add", E.Constant(a), E.Constant(b)):
                    return E.constant(a + b)
            return node

    kept, skipped, shared = E.neg(x), E.lambda_([], E.add(1, 1)), E.add(E.add(1, 2), 3)
    folded = Fold().visit(E.tuple_(kept, skipped, shared, Square(shared)))
    assert folded.items[:2] == (kept, skipped)
    assert folded.items[2] is folded.items[3].operand
    assert folded.items[2].value == 6


def test_a_rewrite_is_checked_again():
    with pytest.raises(TypeError, match="must be int64"):
        E.rewrite(E.assign(y, 1), lambda part: x if isinstance(part, E.Constant) else part)
    with pytest.raises(TypeError, match="must return a part"):
        E.rewrite(x, lambda part: None)


def test_walk():
    assert list(map(str, E.walk(E.add(E.neg(x), x)))) == ["-x + x", "-x", "x"]


def test_a_node_of_ones_own():
    node = Square(E.add(y, 3))
    assert (node.type, str(node)) == (fs.int64, "Square(y + 3, 'none')")
    tree = pickle.loads(pickle.dumps(E.block(Square(node), variables=[y])))
    assert fs.compile(tree)() == 81
    assert "value * value" in fs.explain(tree)


def test_mistakes_in_a_node_of_ones_own():
    @E.node
    class Stuck(E.Reducible):
        def reduce(self):
            return self

    @E.node
    class Opaque(E.Node):
        pass

    with pytest.raises(TypeError, match="not itself"):
        Stuck()
    with pytest.raises(TypeError, match="Reducible"):
        fs.compile(Opaque())()


def test_pickles_and_copies_keep_variables_apart_and_together():
    other = E.parameter("x")
    for clone in (lambda trees: pickle.loads(pickle.dumps(trees))), copy.deepcopy:
        first, second = clone((E.add(x, other), E.neg(x)))
        assert first.left is second.operand is not first.right


def test_the_pickled_form_is_stable():
    from fastsite.expr.pickling import Earlier, restore_tree

    assert str(restore_tree([(E.Unary, ("neg", x)), (E.Binary, ("add", Earlier(0), x))])) == "-x + x"


@pytest.mark.parametrize(
    ("node", "text"),
    [
        (E.mul(E.add(x, 1), E.sub(x, E.sub(x, 2))), "(x + 1) * (x - (x - 2))"),
        (E.pow(E.pow(-1, x), 2), "((-1) ** x) ** 2"),
        (E.lt(E.lt(x, 1), 2), "(x < 1) < 2"),
        (E.not_(E.or_else(x, E.and_also(x, E.parameter("x")))), "not (x or x and x#2)"),
        (E.call(len, E.star(x), E.keyword("a", "b"), E.double_star(x)), "len(*x, a='b', **x)"),
        (E.index(E.member(E.neg(x), "a"), E.tuple_(1)), "(-x).a[(1,)]"),
        (E.add(E.assign(x, 1), E.convert(y, fs.int8, wrapping=True)), "(x = 1) + int8.wrap(y)"),
        (E.constant(10**5000), "<an integer of 16610 bits>"),
    ],
)
def test_expressions_print_like_source(node, text):
    assert str(node) == text


def test_statements_print_like_source():
    error, done = E.variable("error"), E.label_target("done", object)
    body = E.block(
        E.for_(x, E.list_(1), E.if_(x, E.continue_(), E.if_(y, E.goto(done, 1)))),
        E.try_(E.update("add", y, 1), E.catch(KeyError, E.rethrow(), variable=error, when=x), finally_=E.yield_(x)),
        E.label(done, 0),
        variables=[y],
    )
    function = E.lambda_([x, E.parameter("k", str, kind="keyword_only", default="a")], body, name="f", returns=int)
    assert str(function) == textwrap.dedent("""\
        def f(x, *, k: str='a') -> int {
            var y: int64
            for x in [1] {
                if x {
                    continue
                } else if y {
                    goto done with 1
                }
            }
            try {
                y += 1
            } catch KeyError as error when x {
                rethrow
            } finally {
                yield x
            }
            label done after 0
        }""")
    assert repr(E.add(x, 1)) == "<Binary x + 1>"


def test_a_quote_shares_the_variables_that_only_a_reduction_mentions():
    symbols = {"x": E.parameter("x")}

    @E.node
    class Name(E.Reducible):
        name: str

        def reduce(self):
            return symbols[self.name]

    @E.node
    class Twice(E.Reducible):
        name: str

        def reduce(self):
            return E.add(Name(self.name), Name(self.name))

    quoted = fs.compile(E.lambda_([symbols["x"]], E.quote(E.neg(Twice("x")))))(4)
    assert fs.compile(quoted)() == -8


def test_rewriting_reaches_a_capture_that_the_deferred_body_does_not_use():
    old, new = E.parameter("old"), E.parameter("new")
    inner = E.lambda_([], E.deferred(lambda: E.constant(1), captures=[old]))
    renamed = E.rewrite(E.lambda_([old], inner), lambda part: new if part is old else part)
    assert fs.compile(renamed)(0)() == 1
    assert fs.compile(fs.compile(E.lambda_([old], E.quote(inner)))(0))() == 1
