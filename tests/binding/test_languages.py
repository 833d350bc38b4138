"""Languages, meta-objects, extension members and the checking mode."""

import gc
import operator
import pickle
import types
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite import messages as M
from tests.binding.support import GuestError, Wording, warm
from tests.support import Asking, new_class, outcome, run_python

EVERY_MESSAGE = [
    *[(M.GetMember("x"), 1), (M.SetMember("x"), 2), (M.DeleteMember("x"), 1), (M.InvokeMember("x"), 2)],
    *[(M.GetIndex(), 2), (M.SetIndex(), 3), (M.DeleteIndex(), 2), (M.Invoke(), 2), (M.Create(), 2)],
    *[(M.Unary("-"), 1), (M.Binary("+"), 2), (M.Convert(int), 1)],
]


def with_meta(**methods):
    return new_class("Guest", __meta_object__=new_class("Meta", fs.MetaObject, **methods))()


def noting(answers, answer):
    return E.block(E.call(answers.append, answer), answer)


def result_of(message, answer):
    """A write gives its value, and a deletion nothing, whatever answers it."""
    return {"set": 1, "del": None}.get(message.method[:3], answer)


@pytest.mark.parametrize(("message", "count"), EVERY_MESSAGE, ids=repr)
class TestEachMessage:
    def test_goes_to_the_object_before_the_language(self, sender, message, count):
        answers = []
        language = new_class("L", fs.Language, **{message.method: lambda *_: noting(answers, "language")})()
        value = with_meta(**{message.method: lambda *_: noting(answers, "object")})
        site, rest = sender(message, language), [1] * (count - 1)
        results = [site(value, *rest), site(with_meta(), *rest), site(None, *rest), sender(message)(value, *rest)]
        assert answers == ["object", "language", "language", "object"]
        assert results == [result_of(message, each) for each in answers]

    def test_fails_in_the_calling_languages_words(self, sender, message, count):
        operands = [object(), *[1] * (count - 1)]
        expected = GuestError, f"{message!r} of {', '.join(['object', *['int'] * (count - 1)])}"
        assert outcome(sender(message, Wording()), *operands) == expected

    def test_takes_the_suggestion_before_the_error(self, sender, message, count):
        answers = []
        answer = {message.method: lambda self, request, *_: request.fallback(suggestion=noting(answers, "hint"))}
        meta = new_class("Meta", fs.MetaObject, **answer)
        value = new_class(__meta_object__=meta, __slots__=())()
        for language in (fs.python, Wording()):
            assert sender(message, language)(value, *[1] * (count - 1)) == result_of(message, "hint")
        assert answers == ["hint"] * 2


class TestLanguage:
    def test_own_words_leave_other_errors_alone(self, sender):
        language = Wording()
        add, index = sender(M.Binary("+"), language), sender(M.GetIndex(), language)
        assert (add(1, 2), add("a", "b"), add([1], [2]), index([5], 0)) == (3, "ab", [1, 2], 5)
        assert outcome(add, "a", 1)[0] is outcome(add, 1, "a")[0] is outcome(index, [], "a")[0] is GuestError
        assert outcome(index, [], 0)[0] is IndexError
        assert outcome(add, new_class(__add__=lambda self, other: len(other))(), 1)[0] is TypeError
        assert outcome(sender(M.Invoke(), language), len)[0] is TypeError
        assert sender(M.Binary("=="), language)(object(), 1) is False

    def test_own_words_for_an_attribute_that_comes_and_goes(self, sender):
        for value in (new_class()(), new_class(__slots__=("x",))()):
            site = sender(M.GetMember("x"), Wording())
            assert outcome(site, value)[0] is GuestError
            value.x = 1
            assert warm(site, value) == 1
            del value.x
            with pytest.raises(GuestError) as caught:
                site(value)
            assert caught.value.__context__ is None
            type(value).__getattr__ = lambda self, name: "late"
            assert site(value) == "late"

    def test_own_words_for_arguments_and_overflow(self):
        class Terse(fs.Language):
            def wrong_arguments(self, function, args, kwargs):
                return GuestError(f"got {len(args)}")

            def stack_overflow(self):
                return GuestError("Stack overflow.")

        language, f = Terse(), E.parameter("f")
        call_itself = fs.compile(E.lambda_([f], E.dynamic(language.binder(M.Invoke()), f, f)), errors=language)
        assert outcome(call_itself, call_itself) == (GuestError, "Stack overflow.")
        assert outcome(language.site(M.Invoke()), call_itself, 1, 2) == (GuestError, "got 2")

    def test_derived_messages_follow_the_ones_it_overrides(self, sender):
        class Odd(fs.Language):
            def binary(self, request, left, right):
                if request.message.op == "+":
                    return E.call("{}{}".format, left.expression, right.expression)
                return E.constant(True) if request.message.op == "in" else super().binary(request, left, right)

            def get_member(self, request, target):
                return E.constant(request.message.name.upper)

        odd = Odd()
        assert (sender(M.Binary("+="), odd)(1, 2), sender(M.Unary("++"), odd)(5)) == ("12", "51")
        assert sender(M.Binary("+="), odd)([1], [2]) == [1, 2]
        assert sender(M.Binary("not in"), odd)(1, []) is False
        assert sender(M.InvokeMember("loud"), odd)(None) == "LOUD"

    def test_private_members_are_hidden_unless_asked_for(self, sender):
        value = types.SimpleNamespace(_secret=len, shown=1)
        for message, rest in [(M.GetMember, ()), (M.SetMember, (1,)), (M.DeleteMember, ()), (M.InvokeMember, ("",))]:
            for name, ignore_case in [("_secret", False), ("_SECRET", True), ("__class__", False)]:
                assert (
                    outcome(sender(message(name, ignore_case=ignore_case), fs.Language()), value, *rest)[0]
                    is AttributeError
                )
        assert sender(M.GetMember("_secret"), fs.Language(private_members=True))(value) is len
        assert fs.Language().members(value) == ["shown"] and "_secret" in fs.python.members(value)

    def test_guards_on_code_serve_every_closure(self):
        class ByCode(fs.Language):
            def invoke(self, request, target, *args):
                return E.constant(target.guard_code().__code__.co_argcount)

        site, x = ByCode().site(M.Invoke()), E.parameter("x")
        make = fs.compile(E.lambda_([x], E.lambda_([], x)))
        closures = [make(1), make(2), make, *[lambda a, b, n=n: n for n in range(2)]]
        assert [site(each) for each in closures] == [0, 0, 1, 3, 3] and site.stats.binds == 3
        closures[3].__code__ = (lambda a: a).__code__
        assert site(closures[3]) == 1
        watch = weakref.ref(make.code)
        del make, closures
        gc.collect()
        assert watch() is None

    def test_trees_that_use_it_can_be_pickled(self):
        language, x = Wording(), E.parameter("x")
        language.extend(str, "size", property(len).fget)
        tree = E.lambda_([x], E.dynamic(language.binder(M.GetMember("real")), x))
        copied = fs.compile(pickle.loads(pickle.dumps(tree)))
        assert copied(3) == 3 and outcome(copied, "")[0] is GuestError

    def test_is_collected_with_its_rules(self):
        language = Wording()
        site, watch = language.site(M.GetMember("x")), weakref.ref(language)
        outcome(site, new_class()()), outcome(site, 1)
        del language, site
        gc.collect()
        assert watch() is None

    @pytest.mark.parametrize(
        ("answer", "error", "words"),
        [
            (lambda request, x: None, fs.BindingError, r"L.unary\(\) returned None"),
            (lambda request, x: request.fallback(), fs.BindingError, "nothing to fall back to"),
            (lambda request, x: request.fail("words"), TypeError, "needs an exception class"),
            (lambda request, x: request.require(True), TypeError, "takes a Guard"),
            (lambda request, x: fs.MetaObject(E.neg(x.expression)).type, TypeError, "not known yet"),
            (lambda request, x: E.neg(x), fs.BindingError, "use the operand's expression"),
            (lambda request, x: request.fail(ValueError, x), ValueError, "^1$"),
            (lambda request, x: x.read_field("a"), TypeError, "Shaped"),
        ],
    )
    def test_an_authors_mistakes_are_named(self, answer, error, words):
        language = new_class("L", fs.Language, unary=staticmethod(answer))()
        with pytest.raises(error, match=words):
            language.site(M.Unary("-"))(1)


class TestMetaObject:
    def test_the_right_operand_answers_if_the_left_does_not(self, sender):
        right = with_meta(reflected_binary=lambda self, request, left: E.tuple_(left.expression, request.message.op))
        left = with_meta(binary=lambda self, request, right: E.constant("left"))
        site, silent = sender(M.Binary("-")), with_meta()
        assert (site(1, right), site(left, right), site(silent, right)) == ((1, "-"), "left", (silent, "-"))
        assert sender(M.Binary("-="))(1, right) == (1, "-=")

    def test_the_language_goes_before_the_suggestion(self, sender):
        value = with_meta(get_member=lambda self, request: request.fallback(suggestion=E.constant(list)))
        read, call = sender(M.GetMember("x")), sender(M.InvokeMember("x"))
        assert (read(value), call(value)) == (list, [])
        value.x = dict
        assert (read(value), call(value)) == (dict, {})

    def test_an_unknown_value_defers_to_a_nested_site(self, sender):
        class Forwarding(fs.MetaObject):
            def binary(self, request, right):
                return request.ask(request.message, E.member(self.expression, "inner"), right)

        class Box:
            def __init__(self, inner):
                self.inner = inner

            def __meta_object__(self, expression):
                return Forwarding(expression, value=self)

        site = sender(M.Binary("+"), Wording())
        assert (site(Box(1), 2), site(Box("a"), "b"), site(Box(Box(1.5)), 1)) == (3, "ab", 2.5)
        assert outcome(site, Box(None), 1) == (GuestError, "Binary('+') of NoneType, int")

    def test_an_answer_may_bring_its_own_guard(self):
        state, fact = {"answer": 1}, fs.Assumption()
        value = with_meta(unary=lambda *_: fs.MetaObject(E.constant(state["answer"]), fs.Guard.assuming(fact)))
        site = fs.python.site(M.Unary("-"))
        assert warm(site, value) == 1
        state["answer"] = 2
        fact.invalidate()
        assert site(value) == 2

    def test_iteration_crosses_languages(self):
        def unary(self, request):
            return E.call(iter, "ab") if request.message.op == "iter" else request.fallback()

        value, x, item, items = with_meta(unary=unary), E.parameter("x"), E.variable("item"), []
        each = E.for_(item, E.dynamic(Wording().binder(M.Unary("iter")), x), E.call(items.append, item))
        fs.compile(E.lambda_([x], E.block(each, variables=[item])))(value)
        fs.bridged(type(value))
        assert items == list(value) == fs.python.site(M.Convert(list, explicit=True))(value) == ["a", "b"]
        assert bool(value) and "a" in value

    def test_bridging_serves_plain_python(self):
        def binary(self, request, other):
            return E.tuple_(request.message.op, other.expression) if request.message.op == "+" else request.fallback()

        def get_member(self, request):
            return E.constant(5) if request.message.name == "five" else request.fallback()

        value = with_meta(binary=binary, reflected_binary=binary, get_member=get_member)
        fs.bridged(type(value))
        assert (value + 1, 2 + value, operator.iadd(value, 3), value.five) == (("+", 1), ("+", 2), ("+", 3), 5)
        assert value == value and value != 1 and value in {value} and not callable(value)
        assert outcome(operator.sub, value, 1) == (TypeError, "unsupported operand type(s) for -: 'Guest' and 'int'")
        assert outcome(getattr, value, "six") == (AttributeError, "'Guest' object has no attribute 'six'")
        assert outcome(Wording().site(M.GetMember("six")), value)[0] is GuestError

    def test_bridged_writes_that_it_leaves_are_ordinary(self):
        def set_member(self, request, value):
            return E.call(log.append, value.expression) if request.message.name == "logged" else request.fallback()

        value, log = with_meta(set_member=set_member), []
        fs.bridged(type(value))
        value.logged, value.plain = 1, 2
        assert fs.python.site(M.SetMember("sent"))(value, 3) == 3
        assert (log, vars(value)) == ([1], {"plain": 2, "sent": 3})

    @pytest.mark.parametrize("bad", [5, lambda self, expression: None])
    def test_a_bad_one_is_named(self, bad):
        with pytest.raises(TypeError, match=r"Class\.__meta_object__"):
            fs.python.site(M.GetMember("x"))(new_class(__meta_object__=bad)())


class TestExtensions:
    def test_take_effect_in_warm_sites_of_that_language_alone(self, sender):
        language = fs.Language()
        site, elsewhere = sender(M.InvokeMember("twice"), language), sender(M.InvokeMember("twice"))
        for _ in range(20):
            assert outcome(site, 2)[0] is AttributeError
        language.extend(int, "twice", lambda n, times=2: n * times)
        assert (warm(site, 2), site(True), site(2, times=3)) == (4, 2, 6)
        language.extend(bool, "twice", lambda flag: "nearer")
        assert (site(2), site(True)) == (4, "nearer")
        assert outcome(elsewhere, 2)[0] is AttributeError and not hasattr(2, "twice")
        assert sender(M.GetMember("twice"), language)(5)() == 10 and "twice" in language.members(5)

    def test_give_way_to_the_objects_own_member(self, sender):
        language = fs.Language()
        language.extend(object, "x", property(lambda self: "extension"))
        site, value, closed = sender(M.GetMember("x"), language), new_class()(), new_class(__slots__=())()
        assert warm(site, value) == warm(site, closed) == "extension"
        value.x = type(closed).x = "own"
        assert warm(site, value) == warm(site, closed) == "own"
        del value.x
        assert site(value) == "extension"

    def test_a_property_takes_writes_in_a_warm_site(self, sender):
        language, cls, log = fs.Language(), new_class(), []
        write, delete = sender(M.SetMember("x"), language), sender(M.DeleteMember("x"), language)
        for _ in range(20):
            write(cls(), 0)
        language.extend(
            object, "x", property(None, lambda self, value: log.append(value), lambda self: log.append("del"))
        )
        for value in (cls(), "text", fs.Expando()):
            assert (write(value, 1), delete(value)) == (1, None)
        assert log == [1, "del"] * 3

    def test_operators(self, sender):
        language = fs.Language()
        times, plus = sender(M.Binary("*"), language), sender(M.Binary("+="), language)
        assert (warm(times, "a", 2), warm(plus, 1, 2)) == ("aa", 3)
        language.extend(str, "__mul__", lambda a, b: f"{a}x{b}" if isinstance(b, str) else NotImplemented)
        language.extend(str, "__radd__", lambda b, a: f"{a}{b}")
        assert (times("a", 2), times("a", "b"), plus(1, 2), plus(1, "b")) == ("aa", "axb", 3, "1b")
        assert outcome(times, "a", None)[0] is TypeError

    @pytest.mark.parametrize(
        ("name", "message", "operands", "expected"),
        [
            ("__neg__", M.Unary("-"), ["a"], ("a",)),
            ("__len__", M.Unary("len"), [5], (5,)),
            ("__getitem__", M.GetIndex(), [5, 1], (5, 1)),
            ("__setitem__", M.SetIndex(), [5, 1, 2], 2),
            ("__call__", M.Invoke(), [5, 1], (5, 1)),
            ("__contains__", M.Binary("not in"), [1, 5], False),
            ("__eq__", M.Binary("=="), [Ellipsis, len.__class__], (Ellipsis, len.__class__)),
            ("__add__", M.Unary("++"), [None], (None, 1)),
        ],
    )
    def test_special_methods(self, sender, name, message, operands, expected):
        language = fs.Language()
        language.extend(object, name, lambda *args: args)
        assert sender(message, language)(*operands) == expected

    def test_truth(self, sender):
        language, value = fs.Language(), new_class()()
        negate = sender(M.Unary("not"), language)
        assert warm(negate, value) is False
        language.extend(object, "__bool__", lambda self: False)
        assert (negate(value), negate(1)) == (True, False)

    def test_ignoring_case(self, sender):
        language = fs.Language()
        language.extend(str, "Size", property(len))
        site = sender(M.GetMember("size", ignore_case=True), language)
        assert site("abc") == 3
        language.extend(object, "SIZE", 0)
        assert (site(1), outcome(site, "abc")[0]) == (0, fs.AmbiguousMemberError)

    def test_go_by_the_identity_of_classes(self):
        language, all_equal = fs.Language(), new_class("AllEqual", type, __eq__=lambda a, b: True)
        extended, other = all_equal("A", (), {}), all_equal("B", (), {})
        language.extend(extended, "x", 1)
        site = language.site(M.GetMember("x"))
        assert site(extended()) == 1 and outcome(site, other())[0] is AttributeError

    def test_do_not_keep_the_class_alive(self):
        language, cls = fs.Language(), new_class()
        language.extend(cls, "x", 1)
        site, watch = language.site(M.GetMember("x")), weakref.ref(cls)
        assert site(cls()) == 1
        del cls
        gc.collect()
        assert watch() is None


class TestCheckingMode:
    def test_reports_a_forgotten_shape(self, sender):
        class Meta(fs.MetaObject):
            def get_member(self, request):
                return E.constant(request.message.name in fs.Fields(self.value))

        cls = new_class("Bag", fs.Shaped, __meta_object__=Meta)
        site, bag = sender(M.GetMember("x"), fs.Language(checking=True)), cls()
        assert warm(site, bag) is False
        fs.Fields(bag)["x"] = 1
        with pytest.raises(fs.BindingError, match=r"too weak(.|\n)*constant\(False\)(.|\n)*constant\(True\)"):
            site(bag)

    @pytest.mark.parametrize(
        "make_target",
        [
            lambda n: lambda x: n,
            lambda n: lambda x, n=n: n,
            lambda n: fs.compile(E.lambda_([E.parameter("x")], n)),
            lambda n: types.MethodType(max, n),
            lambda n: operator.methodcaller("__or__", n),
        ],
    )
    def test_of_any_binder(self, make_target):
        def site_with(guard):
            return fs.CallSite(fs.checked(Asking(lambda x: fs.Rule(guard(x), make_target(x)))))

        sound, weak = site_with(lambda x: fs.Guard.equal(0, x)), site_with(lambda x: fs.Guard.exact_type(0, int))
        assert [sound(x) for x in (1000, 2000, 1000)] == [1000, 2000, 1000] and warm(weak, 1000) == 1000
        with pytest.raises(fs.BindingError, match=r"Asking.bind\(\) made a rule whose guard is too weak"):
            weak(2000)

    def test_is_turned_on_by_the_environment(self):
        source = "import os; os.environ['FASTSITE_CHECK'] = '1'; import fastsite as fs; print(fs.python.checking)"
        assert run_python(source) == "True"
