import copy
import operator

import pytest

import fastsite as fs
from fastsite import messages as M
from tests.binding.support import GuestError, Wording, warm
from tests.support import new_class, outcome

# The message, its other operands, the same in plain Python, and what the `try_` method is given.
CASES = [
    (M.GetMember("x"), [], lambda d: d.x, ("x",)),
    (M.SetMember("x"), [1], lambda d: setattr(d, "x", 1), ("x", 1)),
    (M.DeleteMember("x"), [], lambda d: delattr(d, "x"), ("x",)),
    (M.InvokeMember("x"), [1], lambda d: d.x(1), ("x", 1)),
    (M.GetIndex(), [1, 2], lambda d: d[1, 2], ((1, 2),)),
    (M.SetIndex(), [1, 2], lambda d: operator.setitem(d, 1, 2), (1, 2)),
    (M.DeleteIndex(), [1], lambda d: operator.delitem(d, 1), (1,)),
    (M.Invoke(), [1], lambda d: d(1), (1,)),
    (M.Invoke(receiver=True), ["this", 1], None, (1,)),
    (M.Create(), [1], None, (1,)),
    (M.Unary("-"), [], operator.neg, ("-",)),
    (M.Unary("++"), [], None, ("++",)),
    (M.Binary("<<"), [1], lambda d: d << 1, ("<<", 1)),
    (M.Convert(bytes, explicit=True), [], bytes, (bytes, True)),
    (M.Convert(bytes), [], None, (bytes, False)),
]


def answering(method, result):
    calls = []
    members = {f"try_{method}": lambda self, *args: (calls.append(args), result)[1], "__slots__": ()}
    return new_class("Dynamic", fs.DynamicObject, **members)(), calls


@pytest.mark.parametrize(("message", "rest", "in_python", "given"), CASES, ids=[repr(case[0]) for case in CASES])
class TestEachMessage:
    def test_is_answered_once_from_anywhere(self, sender, message, rest, in_python, given):
        value, calls = answering(message.method, b"answer")
        expected = {"set": rest[-1:], "del": [None]}.get(message.method[:3], [b"answer"])[0]
        for language in (fs.python, Wording(checking=True)):
            assert sender(message, language)(value, *rest) == expected
        if in_python:
            assert in_python(value) == (None if message.method.startswith(("set", "del")) else b"answer")
        assert calls == [given] * (2 + bool(in_python))

    def test_declined_is_the_languages_error(self, sender, message, rest, in_python, given):
        value, _ = answering(message.method, NotImplemented)
        error = AttributeError if isinstance(message, M.MemberMessage) else TypeError
        assert outcome(sender(message), value, *rest)[0] is error
        assert outcome(sender(message, Wording()), value, *rest)[0] is GuestError
        assert in_python is None or outcome(in_python, value)[0] is error


class Bag(fs.DynamicObject):
    fixed = "class"

    def __init__(self, **items):
        self._items = items

    def try_get_member(self, name):
        return NotImplemented if name == "_items" else self._items.get(name, NotImplemented)

    def try_set_member(self, name, value):
        return NotImplemented if name == "plain" else self._items.update({name: value})

    def try_unary(self, op):
        return {"iter": iter, "len": len}.get(op, lambda _: NotImplemented)(self._items)

    def try_binary(self, op, right):
        return "sum" if op == "+" else NotImplemented

    def try_reflected_binary(self, op, left):
        return left in self._items if op == "in" else (left, op)

    def dynamic_member_names(self):
        return self._items


def test_ordinary_members_come_first(sender):
    bag = Bag(fixed="dynamic", plain="dynamic", size=len)
    for language in (fs.python, Wording()):
        sender(M.SetMember("plain"), language)(bag, "own")
        assert [warm(sender(M.GetMember(name), language), bag) for name in ("fixed", "plain")] == ["class", "own"]
        assert sender(M.InvokeMember("SIZE", ignore_case=True), language)(bag, "ab") == 2


def test_operators_keep_pythons_defaults(sender):
    bag = Bag(a=1)
    assert (list(bag), bool(bag), bool(Bag()), "a" in bag, "b" not in bag) == (["a"], True, False, True, True)
    assert (operator.iadd(bag, 1), 1 - bag, bag == bag, bag != 1, len({bag})) == ("sum", (1, "-"), True, True, 1)
    for language in (fs.python, Wording()):
        assert (sender(M.Binary("+="), language)(bag, 1), sender(M.Binary("-"), language)(1, bag)) == ("sum", (1, "-"))
        assert (sender(M.Unary("not"), language)(Bag()), sender(M.Binary("not in"), language)("a", bag)) == (
            True,
            False,
        )


def test_has_only_the_special_methods_that_it_can_answer():
    assert not callable(Bag()) and not hasattr(Bag, "__getitem__") and copy.deepcopy(Bag(a=[1])).a == [1]


def test_a_subclass_overrides_and_a_method_may_be_added_later(sender):
    derived, site = new_class("Derived", Bag, try_get_member=lambda self, name: name)(), sender(M.GetIndex())
    assert derived.anything == "anything" and outcome(site, derived, 1)[0] is TypeError
    type(derived).try_get_index = lambda self, key: -key
    assert site(derived, 1) == -1
