"""What `fs.python` does beyond the plain operations, and what its rules cost."""

import copy
import fractions
import functools
import gc
import numbers
import operator
import pickle
import sys
import traceback
import types
import weakref
from collections.abc import Iterator, Sized

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite import messages as M
from tests.binding.support import from_tree, warm
from tests.support import FREE_THREADED, new_class, outcome, run_python, run_threads, use_up_version_tags

VALUES = [0, 3, -2, True, 2**70, 1.5, "ab", (1,), [1], {1}, None, fractions.Fraction(1, 2)]
SPELLED_OUT = {"in": lambda a, b: a in b, "not in": lambda a, b: a not in b, "divmod": divmod}


@pytest.mark.parametrize("op", M.BINARY_OPERATORS)
def test_each_binary_operator(sender, op):
    site, reference = sender(M.Binary(op)), SPELLED_OUT.get(op) or getattr(operator, M.BINARY_OPERATORS[op])
    for left in VALUES:
        for right in VALUES:
            if not (op.rstrip("=") in ("**", "<<") and right == 2**70):
                assert outcome(site, copy.copy(left), right) == outcome(reference, copy.copy(left), right)


@pytest.mark.parametrize("op", ["-", "+", "~", "abs", "not", "truth", "len"])
def test_each_unary_operator(sender, op):
    site, reference = sender(M.Unary(op)), len if op == "len" else getattr(operator, M.UNARY_OPERATORS[op])
    for value in VALUES:
        if (op, value) != ("~", True):
            assert outcome(site, value) == outcome(reference, value)


def test_increment_and_decrement(sender):
    up, down = sender(M.Unary("++")), sender(M.Unary("--"))
    assert (up(100), up(1.5), down(0), up(fractions.Fraction(1, 2))) == (101, 2.5, -1, fractions.Fraction(3, 2))
    assert outcome(down, "s") == (TypeError, "bad operand type for unary --: 'str'")
    faulty = new_class(__add__=lambda self, other: len(other))()
    assert outcome(up, faulty) == (TypeError, "object of type 'int' has no len()")


def test_calls_with_keywords_and_splats():
    f, args, named = E.parameter("f"), E.parameter("args"), E.parameter("named")
    for message, callee in [(M.Invoke(), "{}{}{x}{y}".format), (M.InvokeMember("format"), "{}{}{x}{y}")]:
        call = E.dynamic(fs.python.binder(message), f, 0, E.star(args), E.double_star(named), y=3)
        assert fs.compile(E.lambda_([f, args, named], call))(callee, [1], {"x": 2}) == "0123"
        assert fs.python.site(message)(callee, 0, *[1], **{"x": 2}, y=3) == "0123"


def test_keywords_may_be_any_text():
    site = fs.python.site(M.Invoke(receiver=True))
    named = {"not a name": 1, "class": 2, "": 3, "self": 4, ".0": 5, "π": 6}
    assert site(dict, None, **named) == named


def test_a_receiver_goes_to_the_callees_that_take_one(sender):
    site = sender(M.Invoke(receiver=True))

    def function(*args, **kwargs):
        return args, kwargs

    assert site(function, "this", 1, key=2) == (("this", 1), {"key": 2})
    assert site(types.MethodType(function, "own"), "this", 1) == (("own", 1), {})
    assert site(staticmethod(function), "this", 1) == ((1,), {})
    assert (site(len, "this", "ab"), site(str.upper, "this"), site(int, "this")) == (2, "THIS", 0)
    assert outcome(site, function)[0] is TypeError


def test_create_needs_a_class(sender):
    site = sender(M.Create())
    assert site(dict, a=1) == {"a": 1}
    assert outcome(site, len, "") == (
        TypeError,
        "'builtin_function_or_method' object is not a class, so it has no instances",
    )


def test_conversions(sender):
    def convert(cls, value, explicit=False):
        result = outcome(sender(M.Convert(cls, explicit=explicit)), value)
        return result[0] if type(result) is tuple and cls is not tuple else (type(result), result)

    assert convert(int, True) == (bool, True)
    assert (convert(float, 2), convert(complex, 1.0)) == ((float, 2.0), (complex, 1))
    assert convert(int, 2.5) is convert(str, 1) is convert(bool, 1) is convert(float, "1") is TypeError
    assert (convert(int, 2.5, True), convert(str, 1, True), convert(bool, [], True)) == (
        (int, 2),
        (str, "1"),
        (bool, False),
    )
    assert (convert(int, "x", True), convert(fs.int8, 300), convert(fs.int8, 2.5)) == (
        ValueError,
        OverflowError,
        TypeError,
    )
    assert (convert(fs.int8, 100), convert(fs.int8, 2.5, True)) == ((int, 100), (int, 2))
    assert (convert(Sized, "ab"), convert(Sized, 1)) == ((str, "ab"), TypeError)
    assert list(sender(M.Convert(Iterator))("ab")) == ["a", "b"]
    assert outcome(sender(M.Convert(str)), 1) == (TypeError, "cannot convert 'int' to 'str' implicitly")


def test_a_conversion_sees_a_later_registration(sender):
    site, value = sender(M.Convert(numbers.Number)), new_class()()
    assert outcome(site, value)[0] is TypeError
    numbers.Number.register(type(value))
    assert site(value) is value


class TestIgnoringCase:
    def test_an_exact_match_wins_and_two_others_are_an_error(self, sender):
        site, value = sender(M.GetMember("name", ignore_case=True)), new_class(Name=1)()
        assert warm(site, value) == 1
        value.NAME = 2
        assert outcome(site, value) == (fs.AmbiguousMemberError, "'name' is ambiguous: it matches 'NAME' and 'Name'")
        value.name = 3
        assert site(value) == 3

    def test_follows_changes_to_the_class(self, sender):
        site, cls = sender(M.GetMember("name", ignore_case=True)), new_class(__slots__=())
        assert outcome(site, cls()) == (AttributeError, "'Class' object has no attribute 'name'")
        cls.NAME = 1
        assert site(cls()) == site(cls) == 1
        cls.__getattr__ = lambda self, name: name
        assert site(cls()) == "name"

    def test_writes_and_calls(self, sender):
        value = types.SimpleNamespace(Straße=1)
        assert sender(M.SetMember("STRASSE", ignore_case=True))(value, 2) == 2
        sender(M.SetMember("New", ignore_case=True))(value, 3)
        assert vars(value) == {"Straße": 2, "New": 3}
        sender(M.DeleteMember("new", ignore_case=True))(value)
        assert vars(value) == {"Straße": 2}
        assert sender(M.InvokeMember("UPPER", ignore_case=True))("a") == "A"
        assert sender(M.GetMember("MAXSIZE", ignore_case=True))(sys) == sys.maxsize

    def test_a_class_that_keeps_changing_stops_binding(self):
        site, cls = fs.python.site(M.GetMember("COUNT", ignore_case=True)), new_class()
        for count in range(1500):
            cls.count = count
            assert site(cls()) == count
        assert site.stats.binds < 100


class TestMessages:
    def test_are_values(self):
        assert M.GetMember("a") == M.GetMember("a") != M.GetMember("a", ignore_case=True)
        assert M.GetMember("a") != M.SetMember("a") and M.GetIndex() != M.SetIndex()
        for message in [M.GetMember("a", ignore_case=True), M.Invoke(receiver=True), M.Convert(int), M.Create()]:
            assert pickle.loads(pickle.dumps(message)) == message == eval(repr(message), vars(M))

    @pytest.mark.parametrize(
        ("make", "words"),
        [
            (lambda: M.GetMember(1), "must be a str"),
            (lambda: M.Binary("add"), "not a binary operator"),
            (lambda: M.Convert("int"), "needs a class"),
            (lambda: fs.python.site("+"), "not one of the messages"),
            (lambda: fs.python.site(M.GetMember), "not one of the messages"),
            (lambda: fs.python.site(M.Message()), "not one of the messages"),
            (lambda: fs.python.site(M.Binary("+"))(1), r"takes the operands \(left, right\), but was given 1"),
            (lambda: fs.python.site(M.SetIndex())([], 1), "but was given 2"),
            (lambda: fs.python.site(M.Invoke())(key=1), "but was given 0"),
            (lambda: fs.python.site(M.GetMember("a"))(1, key=1), "takes no keyword"),
            (lambda: from_tree(M.GetMember("a"))(1, 2), "but was given 2"),
        ],
    )
    def test_misuse_is_named(self, make, words):
        with pytest.raises((TypeError, ValueError), match=words):
            make()

    def test_equal_ones_share_a_binder_that_is_held_weakly(self):
        binder = fs.python.binder(M.GetMember("shared"))
        assert binder is fs.python.binder(M.GetMember("shared")) is pickle.loads(pickle.dumps(binder))
        watch = weakref.ref(binder)
        del binder
        gc.collect()
        assert watch() is None


class TestRules:
    def test_common_cases_are_primitives_or_operators(self):
        value = new_class(method=lambda self: 1)()
        cases = [
            (M.GetMember("method"), [value], "get_member('method')"),
            (M.SetMember("x"), [value, 1], "set_member('x')"),
            (M.InvokeMember("method"), [value], "call_member('method')"),
            (M.Invoke(), [len, ""], "call_first"),
            (M.SetIndex(), [{}, 1, 2], "set_item"),
            (M.GetIndex(), [[1], 0], repr(operator.getitem)),
            (M.Binary("+"), [1, 2], repr(operator.add)),
        ]
        assert [repr(fs.python.site(message).lookup(*args)) for message, args, _ in cases] == [c[2] for c in cases]

    def test_a_second_site_finds_them_without_binding(self):
        first, second, value = fs.python.site(M.GetMember("x")), fs.python.site(M.GetMember("x")), new_class(x=1)()
        assert first(value) == second(value) == 1
        assert (first.stats.binds, second.stats.binds, second.stats.shared_hits) == (1, 0, 1)

    def test_a_class_that_is_always_written_to_binds_once(self):
        read, call, cls = fs.python.site(M.GetMember("count")), fs.python.site(M.InvokeMember("get")), new_class()
        for count in range(1500):
            cls.count, cls.get = count, lambda self, count=count: count
            assert read(cls()) == call(cls()) == count
        assert read.stats.binds == call.stats.binds == 1

    def test_an_unstable_site_gets_one_general_rule_that_spares_meta_objects(self):
        site = fs.CallSite(fs.Language().binder(M.GetMember("x")), maxsize=4)
        values = [new_class(x=number)() for number in range(100)]
        assert [site(value) for value in values] == list(range(100))
        assert site.stats.binds < 40

        class Answering(fs.MetaObject):
            def get_member(self, request):
                return E.constant("answered")

        type(values[-1]).__meta_object__ = Answering
        assert site(values[-1]) == "answered"

    def test_a_meta_object_may_come_and_go(self, sender):
        class Answering(fs.MetaObject):
            def get_member(self, request):
                return E.constant("answered")

        for wear in (lambda cls: None, use_up_version_tags):
            base = new_class(x=1)
            site, value = sender(M.GetMember("x")), new_class("Derived", base)()
            wear(base)
            assert warm(site, value) == 1
            base.__meta_object__ = Answering
            assert warm(site, value) == "answered"
            type(value).__meta_object__ = None
            assert site(value) == 1

    def test_keep_no_class_alive(self, sender):
        class Doomed:
            __slots__ = ("x",)

            def method(self):
                return super().__repr__()

            def __add__(self, other):
                return __class__

        value, watch = Doomed(), weakref.ref(Doomed)
        sites = [sender(each) for each in (M.SetMember("x"), M.Binary("+"), M.GetMember("x"), M.InvokeMember("method"))]
        for site, count in zip(sites, (2, 2, 1, 1), strict=True):
            warm(site, *[value] * count)
        del Doomed, value
        gc.collect()
        assert watch() is None

    def test_a_failure_is_bound_once_and_raised_afresh_at_the_caller(self):
        site, errors = fs.python.site(M.Unary("++")), []
        for _ in range(2):
            with pytest.raises(TypeError) as caught:
                site("s")
            errors.append(caught.value)
        assert errors[0] is not errors[1] and errors[1].__context__ is None and site.stats.binds <= 1
        assert len(traceback.extract_tb(errors[1].__traceback__)) == 1

    def test_survive_being_cleared_while_they_run(self):
        sites = [fs.python.site(each) for each in (M.GetMember("x"), M.InvokeMember("x"), M.SetMember("x"))]

        def clear(*_):
            for site in sites:
                site.cache_clear()
            return list

        value = new_class(x=property(clear, clear))()
        assert (warm(sites[0], value), warm(sites[1], value), warm(sites[2], value, 1)) == (list, [], 1)

    def test_threads_share_a_site(self):
        site, classes = fs.python.site(M.GetMember("x")), [new_class(x=number) for number in range(20)]

        def read():
            for _ in range(30):
                assert [site(cls()) for cls in classes] == list(range(20))

        def write():
            for count in range(300):
                classes[count % 20].other = count

        run_threads(read, read, write)


def test_runaway_recursion_through_primitives_is_an_error():
    source = """
        import fastsite as fs, sys
        sys.setrecursionlimit(10**7)
        call = fs.Primitive.call_first()
        for attempt in (lambda: call(*[call] * 10**6), lambda: fs.Primitive.call_member('__call__')(*[call] * 10**6)):
            try: attempt()
            except RecursionError: print("stopped")
    """
    assert run_python(source).split() == ["stopped"] * 2


class TestOverloadedFunctions:
    @staticmethod
    def overloaded():
        @fs.dispatch
        def describe(x: int, scale: float = 1.0):
            return "int"

        @fs.dispatch
        def describe(x: object, scale: float = 1.0):  # noqa: F811
            return "object"

        return describe

    def test_a_site_goes_straight_to_the_overload(self):
        site, describe = fs.python.site(M.Invoke()), self.overloaded()
        assert [site(describe, 1), site(describe, "a"), site(describe, 1, scale=2.0)] == ["int", "object", "int"]
        before = describe.stats.hits
        assert warm(site, describe, 1) == "int"
        assert FREE_THREADED or describe.stats.hits == before
        assert "call_weakly(" in repr(site.lookup(describe, 1))

    def test_and_follows_what_happens_to_the_function(self):
        site, describe, other = fs.python.site(M.Invoke()), self.overloaded(), fs.singledispatch(lambda x: "other")
        assert (warm(site, describe, "a"), warm(site, other, "a")) == ("object", "other")

        @describe.register
        def _(x: str, scale: float = 1.0):
            return "str"

        other.register(str, lambda x: "other str")
        assert (site(describe, "a"), site(other, "a")) == ("str", "other str")
        describe.pin(lambda x: "pinned")
        assert site(describe, "a") == "pinned"
        assert outcome(site, self.overloaded())[0] is fs.NoMatchError

    def test_with_a_predicate(self):
        class Sign(fs.Binder):
            def bind(self, call):
                sign = call.args[0] > 0
                return fs.Rule(fs.Guard.test(lambda x: (x > 0) == sign), functools.partial(max, sign))

        site, inner = fs.python.site(M.Invoke()), fs.CallSite(Sign())
        assert [site(inner, x) for x in (0.5, -1, 0.5, -1)] == [True, False, True, False]

    def test_and_keeps_neither_alive(self):
        site, describe = fs.python.site(M.Invoke()), self.overloaded()
        warm(site, describe, 1)
        watches = weakref.ref(describe), weakref.ref(describe.lookup(1))
        del describe
        gc.collect()
        assert [watch() for watch in watches] == [None, None]
