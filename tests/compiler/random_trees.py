"""Makes random well-typed trees, whose every effect goes to a log."""

import math
import operator
import random
import sys

import fastsite as fs
from fastsite import expr as E

INTEGERS = [fs.int64, fs.int64, fs.int32, fs.int8, fs.uint8, fs.uint32, fs.uint64]
FLOATS = [fs.float64, fs.float64, fs.float32]
TYPES = [*[object] * 10, *INTEGERS, *FLOATS, fs.boolean]
ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "pow"]
BITWISE = ["lshift", "rshift", "and_", "or_", "xor"]
COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]
ERRORS = [ArithmeticError, TypeError, ValueError, NameError, LookupError, Exception, Exception]


class Whole(int):
    def __add__(self, other):
        return "whole sum"


class ByClasses(fs.Binder):
    def __init__(self, op):
        self.op = op

    def bind(self, call):
        return fs.Rule(fs.Guard.exact_types(*map(type, call.args)), getattr(operator, self.op))


BINDERS = [ByClasses(op) for op in ["add", "sub", "mul", "truediv", "mod", "lt", "eq", "getitem"]]


def describe(value):
    if isinstance(value, (list, tuple)):
        return type(value).__name__, [describe(item) for item in value]
    if isinstance(value, BaseException):
        return "NameError" if isinstance(value, NameError) else type(value).__name__
    return "function" if callable(value) else (type(value).__name__, repr(value))


class World:
    """What a tree can affect."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.log, self.fuel, self.field = [], 12, 0
        self.items, self.numbers = [1, 2.5, 300], fs.Array[fs.int32]([1, -2, 3])

    def note(self, tag, value):
        error = sys.exception()
        self.log.append((tag, describe(value), describe(error) if isinstance(error, Exception) and tag < 0 else None))
        return value

    def tick(self):
        self.fuel -= 1
        return self.fuel > 0

    def __bool__(self):
        self.log.append("truth")
        return self.fuel % 2 == 0

    def __repr__(self):
        return "world"


class TreeMaker:
    def __init__(self, seed, world):
        self.random, self.world = random.Random(seed), world
        self.pick = self.random.choice
        self.variables, self.labels = [], []
        self.in_loop = self.in_catch = self.in_generator = False

    def chance(self, probability):
        return self.random.random() < probability

    def plain(self, cls):
        if cls is fs.boolean:
            return self.chance(0.5)
        if cls is object:
            if self.chance(0.55):
                return self.pick([0, 1, 2, 3, 7, -1, -6, 300, 1000, 2.5, -0.5])
            return self.pick([
                *(2**30, 2**53 + 1, 2**60 - 1, 2**61 - 1, -(2**61), 2**62, 2**63, -(2**70), 0.0, -0.0, 1e300, 1e-60),
                *(math.nan, math.inf, True, False, None, Whole(5), "a", "bc", (1, 2), self.world),
            ])  # fmt: skip
        if cls.kind == "f":
            return self.pick([0.0, -0.0, 1.0, 0.1, -2.5, 3.0, 1e30, math.inf, math.nan])
        return self.pick([0, 1, 1, 2, 3, 5, 7, 63, cls.max, cls.min, cls.max // 2, cls.wrap(-1), cls.wrap(-7)])

    def within(self, make, **changes):
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        try:
            return make()
        finally:
            vars(self).update(before)

    def new_variable(self):
        return E.variable(f"v{self.random.randrange(100)}", self.pick(TYPES))

    def function(self, depth, parameters, generator=False):
        returns = self.pick([object, object, object, fs.int64])
        body = self.within(
            lambda: self.block(object, depth),
            variables=[*self.variables, *parameters],
            labels=[],
            in_loop=False,
            in_catch=False,
            in_generator=generator,
        )
        return E.lambda_(parameters, body, returns=returns, generator=generator)

    def node(self, cls, depth):
        if depth <= 0 or self.chance(0.12):
            variables = [variable for variable in self.variables if variable.type is cls]
            return self.pick(variables) if variables and self.chance(0.7) else E.constant(self.plain(cls), cls)
        own = self.on_objects if cls is object else self.on_booleans if cls is fs.boolean else self.on_numbers
        makers = [*[own] * 7, self.assignment, self.noted, self.block, self.branching, self.protected, self.looping]
        node = self.pick(makers)(cls, depth - 1)
        if node.type is not cls:
            node = E.convert(node, cls)
        return E.at(("random", self.random.randrange(1, 9)), node) if self.chance(0.05) else node

    def any_node(self, depth):
        return self.node(self.pick(TYPES), depth)

    def noted(self, cls, depth):
        return E.call(self.world.note, self.random.randrange(100), self.node(cls, depth))

    def on_objects(self, cls, depth):
        def operand():
            return self.node(object, depth)

        def call():
            parameters = [E.parameter(f"p{i}", self.pick(TYPES[:11])) for i in range(self.random.randrange(3))]
            return E.call(self.function(depth, parameters), *[operand() for _ in parameters])

        items = E.member(self.world, "items")
        return self.pick([
            *[lambda: E.binary(self.pick([*ARITHMETIC, *BITWISE, *COMPARISONS, "truediv"]), operand(), operand())] * 5,
            lambda: E.binary(self.pick(["add", "sub", "mul"]), self.any_node(depth), operand()),
            lambda: E.dynamic(self.pick(BINDERS), operand(), operand()),
            lambda: E.unary(self.pick(["neg", "invert", "abs"]), operand()),
            lambda: self.pick([E.and_also, E.or_else, E.coalesce])(operand(), self.any_node(depth)),
            lambda: self.any_node(depth),
            lambda: E.index(self.pick([E.tuple_, E.list_])(operand(), self.any_node(depth)), self.pick([0, -1, 1, 2])),
            lambda: E.tuple_(operand(), E.star(items)),
            lambda: E.update("add", E.index(items, self.pick([0, -1, 3])), operand(), post=self.chance(0.5)),
            lambda: E.assign(E.member(self.world, "field"), self.any_node(depth)),
            lambda: E.yield_(operand()) if self.in_generator else call(),
            call,
        ])()  # fmt: skip

    def on_booleans(self, cls, depth):
        number, value = self.pick(TYPES[10:]), self.node(object, min(depth, 1))
        return self.pick([
            *[lambda: E.binary(self.pick(COMPARISONS), self.node(number, depth), self.node(number, depth))] * 3,
            lambda: self.pick([E.not_, E.truth])(self.any_node(depth)),
            lambda: self.pick([E.and_also, E.or_else, E.xor, E.and_])(self.node(cls, depth), self.node(cls, depth)),
            lambda: self.pick([E.is_, E.is_not])(value, self.node(object, 0)),
            lambda: E.contains(E.list_(self.node(object, 0), value), self.node(object, 0)),
            lambda: E.type_is(value, self.pick([int, float, bool]), exact=self.chance(0.5)),
            lambda: self.node(number, depth),
        ])()  # fmt: skip

    def on_numbers(self, cls, depth):
        is_float = cls.kind == "f"
        wrapping = ["wrapping_add", "wrapping_sub", "wrapping_mul", "wrapping_lshift"]
        binary = [*ARITHMETIC, "truediv"] if is_float else [*ARITHMETIC, *BITWISE, *wrapping]
        unary = ["neg", "pos", "abs", *([] if is_float else ["invert", "wrapping_neg"])]
        integer = self.pick(INTEGERS)
        element = E.index(E.convert(E.member(self.world, "numbers"), fs.Array[fs.int32]), self.node(fs.int8, 0))
        return self.pick([
            *[lambda: E.binary(self.pick(binary), self.node(cls, depth), self.node(cls, depth))] * 6,
            lambda: E.unary(self.pick(unary), self.node(cls, depth)),
            lambda: self.any_node(depth),
            lambda: E.truediv(self.node(integer, depth), self.node(integer, depth)),
            lambda: E.convert(self.node(integer, depth), cls, wrapping=not is_float),
            lambda: E.update("add", element, self.node(fs.int32, depth)) if self.chance(0.5) else element,
        ])()  # fmt: skip

    def assignment(self, cls, depth):
        variables = [variable for variable in self.variables if variable.type is cls]
        if not variables:
            return self.node(cls, depth)
        if cls is not fs.boolean and self.chance(0.3):
            return E.update("add", self.pick(variables), self.node(cls, depth), post=self.chance(0.5))
        return E.assign(self.pick(variables), self.node(cls, depth))

    def statement(self, depth):
        roll = self.random.random()
        if roll < 0.25:
            return E.if_(self.any_node(depth - 1), self.jump(depth - 1))
        if roll < 0.28 and (objects := [variable for variable in self.variables if variable.type is object]):
            return E.delete(self.pick(objects))
        if roll < 0.4:
            return E.call(self.world.note, 0, E.tuple_(*self.variables[-2:]))
        node = self.pick([self.assignment, self.assignment, self.noted, self.node])(self.pick(TYPES), depth)
        # Most errors are caught at once, or few trees would get far.
        error = E.variable("error")
        noted = E.catch(Exception, E.call(self.world.note, -1, error), variable=error)
        return E.try_(node, noted) if self.chance(0.7) else node

    def jump(self, depth):
        makers = [lambda: E.return_(self.node(object, depth)), lambda: E.throw(self.pick(ERRORS))]
        makers += [E.break_, E.continue_] * self.in_loop + [E.rethrow] * self.in_catch
        if self.labels and self.chance(0.6):
            label = self.pick(self.labels)
            goto = E.goto(label) if label.type is E.void else E.goto(label, self.node(label.type, depth))
            return E.if_(E.call(self.world.tick), goto)
        return self.pick(makers)()

    def block(self, cls, depth):
        variables = [self.new_variable() for _ in range(self.random.randrange(3))]
        labels = [
            E.label_target("label", self.pick([E.void, E.void, object, fs.int64])) for _ in range(self.chance(0.3))
        ]
        last = E.label_target("last", cls) if self.chance(0.15) else None

        def make():
            body = [E.assign(v, self.node(v.type, 0 if self.chance(0.5) else 1)) for v in variables if self.chance(0.9)]
            body += [self.statement(depth) for _ in range(self.random.randrange(4))]
            for label in labels:
                body.insert(self.random.randrange(len(body) + 1), self.placed(label, depth - 1))
            result = self.node(cls, depth)
            return E.block(*body, result if last is None else E.label(last, result), variables=variables)

        visible = [*self.labels, *labels, *filter(None, [last])]
        return self.within(make, variables=[*self.variables, *variables], labels=visible)

    def placed(self, label, depth):
        """A label, perhaps inside something that a jump may enter."""
        node = E.label(label) if label.type is E.void else E.label(label, self.node(label.type, depth))
        node = E.block(self.noted(object, 0), node, self.noted(object, 0))
        return self.pick([
            lambda: node,
            lambda: E.if_(self.any_node(depth), node, self.noted(object, 0)),
            lambda: E.switch(self.node(object, 0), (1, node)),
            lambda: E.while_(E.call(self.world.tick), node),
        ])()  # fmt: skip

    def branching(self, cls, depth):
        if self.chance(0.6):
            otherwise = self.jump(depth) if self.chance(0.15) else self.node(cls, depth)
            otherwise = otherwise if otherwise.type is not E.void else self.node(cls, 0)
            return E.condition(self.any_node(depth), self.node(cls, depth), otherwise)
        subject = self.node(self.pick([object, fs.int64, fs.uint8]), depth)
        tests = [[0], [1, 2], [3, 7]] if self.chance(0.5) else [[self.node(subject.type, depth)], [1]]
        return E.switch(subject, *[(each, self.node(cls, depth - 1)) for each in tests], default=self.node(cls, 0))

    def looping(self, cls, depth):
        end, again = E.label_target("end", cls), E.label_target("again")

        def make():
            body = E.block(self.statement(depth), self.statement(depth - 1))
            if self.variables and self.chance(0.3):
                inner = self.within(lambda: self.statement(depth - 1))
                body = E.block(body, E.for_(self.pick(self.variables), (1, 2, 2.5), inner))
            return E.loop(E.condition(E.call(self.world.tick), body, E.break_(end, self.node(cls, 0))), end, again)

        return self.within(make, labels=[*self.labels, end, again], in_loop=cls is object)

    def protected(self, cls, depth):
        def handler():
            error = E.variable("error")
            when = self.any_node(depth - 1) if self.chance(0.3) else None
            body = self.within(lambda: self.block(cls, depth - 1), in_catch=True)
            return E.Catch(
                E.constant(self.pick(ERRORS)), error, when, E.block(E.call(self.world.note, -2, error), body)
            )

        handlers = [handler() for _ in range(self.random.randrange(3))]
        fault = self.statement(depth) if self.chance(0.25) else None
        finally_ = self.statement(depth) if self.chance(0.5) or not handlers else None
        return E.try_(self.block(cls, depth), *handlers, fault=fault, finally_=finally_)
