"""Dynamic nodes whose binder has a shortcut."""

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.compiler.ir import instructions


class Foreign:
    def __meta_object__(self, *args):
        raise NotImplementedError


class Recording(fs.Binder):
    """Its site answers with the arguments, which shows that it was asked."""

    def __init__(self, shortcut):
        self.shortcut, self.calls = shortcut, []

    def bind(self, call):
        return fs.Rule(fs.Guard.exact_type(0, type(call.args[0])), self.record)

    def record(self, *args, **kwargs):
        self.calls.append((args, kwargs))
        return "asked"


class Plain(dict):
    def method(self, value, extra=0):
        return value + extra


def compiled(binder, count):
    parameters = [E.parameter(f"p{index}") for index in range(count)]
    return fs.compile(E.lambda_(parameters, E.dynamic(binder, *parameters)))


def plain():
    made = Plain(key=1)
    made.field = 2
    return made


CASES = [
    (lambda a: E.member(a, "field"), plain, (), 2, "asked"),
    (E.index, plain, ("key",), 1, "asked"),
    (lambda a, v: E.assign(E.member(a, "field"), v), plain, (5,), 5, 5),
    (lambda a, k, v: E.assign(E.index(a, k), v), plain, ("key", 5), 5, 5),
    (lambda a: E.delete(E.member(a, "field")), plain, (), None, None),
    (lambda a, k: E.delete(E.index(a, k)), plain, ("key",), None, None),
    (E.add, lambda: [1], ([2],), [1, 2], "asked"),
    (E.neg, lambda: 1j, (), -1j, "asked"),
    (E.truth, list, (), False, True),
    (E.call, lambda: abs, (-3,), 3, "asked"),
    (lambda a, v: E.call_method(a, "method", v), plain, (3,), 3, "asked"),
]


@pytest.mark.parametrize(("shortcut", "make", "rest", "plain_result", "foreign_result"), CASES)
def test_only_an_object_that_answers_for_itself_reaches_the_site(shortcut, make, rest, plain_result, foreign_result):
    binder = Recording(shortcut)
    function, foreign = compiled(binder, 1 + len(rest)), Foreign()
    for _ in range(3):
        assert function(make(), *rest) == plain_result
        assert binder.calls == []
        assert function(foreign, *rest) == foreign_result
        assert binder.calls.pop() == ((foreign, *rest), {})
    assert "site" not in [each.operation.name for each in instructions(function.code)]


def test_the_right_operand_of_an_operator_may_answer():
    assert compiled(Recording(E.add), 2)(1, Foreign()) == "asked"


def test_keywords_and_splats_reach_the_site():
    binder, f, foreign = Recording(E.call), E.parameter("f"), Foreign()
    for arguments in [1, E.keyword("sep", "-")], [E.star([1]), E.double_star({"sep": "-"})]:
        function = fs.compile(E.lambda_([f], E.dynamic(binder, f, *arguments)))
        assert function(lambda *args, **kwargs: (args, kwargs)) == ((1,), {"sep": "-"})
        assert function(foreign) == "asked"
        assert binder.calls == [((foreign, 1), {"sep": "-"})]
        binder.calls.clear()


def test_a_binder_that_withdraws_its_trust_is_asked_in_warm_code():
    binder = Recording(lambda a: E.member(a, "missing"))
    function = compiled(binder, 1)
    for _ in range(3):
        with pytest.raises(AttributeError):
            function("text")
    binder.trusts_shortcut = False
    assert function("text") == "asked"


def test_a_class_that_gains_a_meta_object_is_noticed():
    class Late:
        def __init__(self):
            self.field = 1

    function = compiled(Recording(lambda a: E.member(a, "field")), 1)
    assert [function(Late()) for _ in range(3)] == [1, 1, 1]
    Late.__meta_object__ = Foreign.__meta_object__
    assert [function(Late()) for _ in range(3)] == ["asked"] * 3


def test_a_shortcut_that_is_not_one_operation_is_ignored():
    assert compiled(Recording(lambda a, b: E.sub(b, a)), 2)(1, 2) == "asked"
