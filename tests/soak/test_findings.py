"""What the long runs have found, each in its smallest form."""

import pickle

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.messages import Binary
from tests.compiler.reference import TooLarge, make_function
from tests.support import FREE_THREADED

x = E.variable("x")


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda: E.binary(x, 1, 2), ValueError, "is not one of the operators"),
        (lambda: E.unary([], 1), ValueError, "is not one of the operators"),
        (lambda: E.update({}, x, 1), ValueError, "is not one of the operators"),
        (lambda: E.array([1, 2], x), TypeError, "must be a class or a value type"),
        (lambda: E.constant(1, [int]), TypeError, "must be a class or a value type"),
        (lambda: E.lambda_([], x, generator=x), TypeError, "no truth value"),
        (lambda: E.type_is(x, int, exact=x), TypeError, "no truth value"),
        (lambda: E.deferred(E.empty, frames=x), TypeError, "frames is a number of nested calls"),
        (lambda: E.deferred(E.empty, frames=2**31), ValueError, "frames must be from 0"),
        (lambda: E.Deferred(x), TypeError, "needs a function that builds it"),
    ],
)
def test_a_factory_names_an_argument_of_the_wrong_kind(build, error, words):
    with pytest.raises(error, match=words):
        build()


def test_a_deferred_body_pickles_on_its_own():
    body = pickle.loads(pickle.dumps(E.deferred(lambda: E.constant(1))))
    assert fs.compile(E.lambda_([], body))() == 1


def test_an_extension_member_reaches_machine_code_of_its_own_language_and_no_other():
    support = pytest.importorskip("tests.native.support")
    language, operand = fs.Language(private_members=True), E.parameter("operand")
    trees = [E.dynamic(each.binder(Binary("-")), operand, operand) for each in (language, fs.python)]
    ours, other = [support.train(fs.compile(E.lambda_([operand], tree), tier="interpret"), ({1},)) for tree in trees]
    language.extend(str, "__sub__", lambda left, right: "extended")
    assert (ours({1}), ours("a"), other({1})) == (set(), "extended", set())
    assert support.failures(other) == 0 or FREE_THREADED


def test_the_reference_evaluator_does_not_lose_its_refusal_in_a_finally_block():
    tree = E.lambda_([], E.try_(E.throw(KeyError), fault=E.binary("pow", 2, 1000), finally_=E.return_(1)))
    pytest.raises(TooLarge, make_function(tree, {}))
