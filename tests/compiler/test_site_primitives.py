"""Rules that a site runs in place give what their targets would."""

import gc
import operator
import weakref

import pytest

import fastsite as fs
from fastsite import expr as E
from fastsite.compiler.ir import instructions
from fastsite.messages import Binary, Invoke, Unary

from .support import function_of


class Thing(fs.Shaped):
    __slots__ = ()


class MakerMeta(fs.MetaObject):
    def invoke(self, request, *args):
        maker = self.guard_identity()
        instance = fs.new_instance(maker.cls, maker.shape)
        return instance if maker.function is None else E.call(maker.function, instance, *[a.argument for a in args])


class Maker:
    __meta_object__ = MakerMeta

    def __init__(self, function=None, cls=Thing):
        self.function, self.cls, self.shape = function, cls, fs.Shape()


class Lenient(fs.Language):
    def binary(self, request, left, right):
        a, b = left.expression, right.expression
        if request.message.op == "/":
            return E.try_(E.truediv(a, b), E.catch(ZeroDivisionError, "undefined"))
        return E.is_(a, b) if request.message.op == "==" else E.is_not(a, b)

    def unary(self, request, operand):
        return E.neg(operand.expression) if operand.type is float else E.constant("refused")

    def error(self, message, *operands):
        return ValueError()


def sender(message, count):
    parameters = [E.parameter(f"a{i}") for i in range(count)]
    return fs.compile(E.lambda_(parameters, E.dynamic(Lenient().binder(message), *parameters)))


def test_an_operator_with_a_handler():
    divide = sender(Binary("/"), 2)
    for _ in range(20):
        assert [divide(1.0, 4.0), divide(1.0, 4.0), divide(1.0, 0.0), divide(1, 0)] == [0.25, 0.25, *["undefined"] * 2]


@pytest.mark.interpreted
def test_a_site_names_the_operator_that_it_runs():
    divide = sender(Binary("/"), 2)
    assert divide(1.0, 2.0) == 0.5
    site = instructions(divide.code)[0]
    assert (site.operator and site.operator.name, site.seen) in [("truediv", [(float, float)]), (None, [])]


def test_negation_and_identity_hold_only_for_their_classes():
    negate, same, differ = sender(Unary("-"), 1), sender(Binary("=="), 2), sender(Binary("!="), 2)
    a, b = [], []
    for _ in range(20):
        assert [negate(1.5), negate(1.5), negate(2), str(negate(0.0))] == [-1.5, -1.5, "refused", "-0.0"]
        assert [same(a, a), same(a, b), differ(a, a), differ(a, b), same(a, None)] == [True, False, False, True, False]


@pytest.mark.parametrize("pair", [function_of(lambda this, x: E.tuple_(this, x)), lambda this, x: (this, x)])
def test_construction_with_a_function(pair):
    make, makers = sender(Invoke(), 2), [Maker(pair), Maker(pair)]
    for number, maker in enumerate(makers * 20):
        instance, argument = make(maker, number)
        assert (type(instance), fs.Shape.of(instance), argument) == (Thing, maker.shape, number)
    assert fs.python.site(Invoke())(makers[0], x=5)[1] == 5
    with pytest.raises(TypeError, match="missing 1 required"):
        sender(Invoke(), 1)(makers[0])


def test_an_instance_that_is_made_again_starts_afresh():
    make, maker = sender(Invoke(), 1), Maker()
    for size in [0, 3, 9, 100] * 5:
        instance = make(maker)
        assert (dict(fs.Fields(instance)), weakref.getweakrefcount(instance)) == ({}, 0)
        assert gc.is_tracked(instance)
        fs.Fields(instance).update({f"f{i}": make(maker) for i in range(size)})
        references = [weakref.ref(each) for each in (instance, *fs.Fields(instance).values())]
        del instance
        assert not any(reference() for reference in references)


def test_finalizers_and_subclasses_of_a_class_that_is_freed_quickly():
    class Base(fs.Shaped):
        __slots__ = ()

    class Derived(Base):
        pass

    make, maker, kept = sender(Invoke(), 1), Maker(cls=Base), []
    for _ in range(5):
        make(maker)
    Base.__del__ = lambda self: kept.append(self)
    make(maker)
    Derived(maker.shape).extra = 1
    assert list(map(type, kept)) == [Base, Derived]
    kept.clear()
    assert not kept

    classes = weakref.ref(Base), weakref.ref(Derived)
    del Base, Derived, make, maker
    gc.collect()
    gc.collect()
    assert not any(reference() for reference in classes)


def test_a_long_chain_of_instances_is_freed():
    make, maker, head = sender(Invoke(), 1), Maker(), None
    for _ in range(100_000):
        link = make(maker)
        fs.Fields(link)["next"], head = head, link
    reference = weakref.ref(head)
    del link, head
    assert reference() is None


def test_sums_of_strings():
    add = function_of(lambda a, b: E.add(E.add(a, b), b))
    texts = ["", "a", "é", "\U0001f600", "x" * 63, "y" * 127, "z" * 128]
    for a in texts * 2:
        for b in texts:
            assert add(a, b) == operator.concat(a + b, b)
            assert add(a, b).isascii() == (a + b).isascii()


def test_a_string_is_extended_only_if_nothing_else_has_it():
    def body(a, b, seen):
        text = E.variable("text")
        grow = E.assign(text, E.add(E.add(text, b), a))
        steps = E.assign(text, E.add(a, b)), E.call_method(seen, "add", text), grow, grow, E.add(text, text)
        return E.block(*steps, variables=[text])

    grow = function_of(body)
    for size in [*range(1, 40)] * 2:
        a, b, seen = "a" * size, "bc", set()
        expected = (a + b + (b + a) * 2) * 2
        assert (grow(a, b, seen), hash(grow(a, b, seen)), seen) == (expected, hash(expected), {a + b})


def test_a_closure_that_is_made_again_starts_afresh():
    make = function_of(lambda x: E.lambda_([], x, name="inner"))
    for _ in range(20):
        held = Thing()
        first, second = make(held), make(1)
        assert (vars(first), first.__name__, first.__defaults__, weakref.getweakrefcount(first)) == (
            {},
            "inner",
            None,
            0,
        )
        assert gc.is_tracked(first) and gc.is_tracked(first.__closure__[0])
        first.note, first.__name__, cell = held, "renamed", second.__closure__[0]
        references = weakref.ref(first), weakref.ref(held)
        del first, second, held
        assert not any(reference() for reference in references)
        assert cell.cell_contents == 1
