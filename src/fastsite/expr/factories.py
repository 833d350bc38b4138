"""The functions that build trees. Wherever one takes a node, a plain value stands for a constant."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from .._fastsite import Array, Binder, ValueType, call_super, int64
from .._fastsite import special_method as find_special_method
from .._fastsite import super_method as find_super_method
from . import nodes, reducible
from .base import Node, Part
from .nodes import EMPTY, Binary, Constant, LabelTarget, Span, Variable
from .operators import BINARY, UNARY, find_operator
from .types import KIND_OF, check_assignable, check_storable, common_type, element_type, never, void, zero_of

_MISSING: Any = object()
_ITEMS_CHECKED = 16  # so that each use of a large table as a constant stays cheap


def as_node(value: object, context: type = object) -> Node:
    """`value` if it is a node, or else a constant of the type that its context needs."""
    if isinstance(value, Node):
        return value
    if isinstance(value, Part):
        raise TypeError(f"{value!r} is not an expression, so it cannot go here")
    if type(value) in (list, tuple) and any(isinstance(item, Part) for item in value[:_ITEMS_CHECKED]):  # type: ignore[index]
        raise TypeError(f"a {type(value).__name__} of nodes is not a node: unpack it, or use expr.list_ or expr.tuple_")
    return Constant(value, object if context is void or context is never else context)


def _optional(value: object, context: type = object) -> Node:
    return EMPTY if value is _MISSING else as_node(value, context)


def _like(value: object, *others: object) -> Node:
    """A plain value takes the value type of the nodes that it is an alternative to."""
    common = common_type([other.type for other in others if isinstance(other, Node)])
    return as_node(value, common if common in KIND_OF else object)


def _arguments(positional: tuple[object, ...], keywords: Mapping[str, object]) -> tuple[Any, ...]:
    arguments = [value if isinstance(value, Part) else as_node(value) for value in positional]
    return (*arguments, *map(keyword, keywords, keywords.values())) if keywords else tuple(arguments)


# Values and variables


def constant(value: object, type: builtins.type = object) -> Constant:
    """A value, as it is."""
    return Constant(value, type)


def default(type: builtins.type) -> Constant:
    """The zero of a value type, or None as an object."""
    return Constant(zero_of(type), type) if isinstance(type, ValueType) else EMPTY if type is void else Constant(None)


def empty() -> Constant:
    """A statement that does nothing."""
    return EMPTY


def variable(name: str, type: builtins.type = object) -> Variable:
    """A new variable, which a block must declare."""
    return Variable(name, type)


def parameter(
    name: str,
    type: builtins.type = object,
    *,
    kind: Literal[
        "positional_only", "positional_or_keyword", "var_positional", "keyword_only", "var_keyword"
    ] = "positional_or_keyword",
    default: object = _MISSING,
) -> nodes.Parameter:
    """An argument is checked against `type` at each call. A default is evaluated when the function is made."""
    return nodes.Parameter(name, type, None, kind, None if default is _MISSING else as_node(default, type))


def global_(name: str) -> nodes.Global:
    """A variable in the function's globals, or else in its built-ins."""
    return nodes.Global(name)


def globals_() -> nodes.Globals:
    """The dict of the function's globals."""
    return nodes.Globals()


def cell_of(variable: Variable) -> nodes.CellOf:
    """The cell that holds a variable."""
    return nodes.CellOf(variable)


def _on_target(target: Node, make: Callable[[Node], Node]) -> Node:
    """A position on the target of an assignment becomes that of the assignment."""
    if not isinstance(target, nodes.At):
        return make(target)
    while isinstance(target, nodes.At):
        span, target = target.span, target.body
    return nodes.At(span, make(target))


def assign(target: Node, value: object) -> Node:
    """`target = value`, which gives the value."""
    if isinstance(target, Variable) and isinstance(value, Node):
        return nodes.Assign(target, value)
    return _on_target(target, lambda bare: nodes.Assign(bare, as_node(value, as_node(bare).type)))


def update(op: str, target: Node, value: object, *, post: bool = False) -> Node:
    """Compound assignment: `update("add", x, 1)` is `x += 1`. With `post`, it gives the old value, like `x++`."""
    return _on_target(target, lambda bare: reducible.Update(op, bare, _like(value, bare), bool(post)))


def unpack(iterable: object, variables: Iterable[Variable], star: int | None = None) -> reducible.Unpack:
    """`a, b = iterable`; with `star=1`, `a, *b = iterable`."""
    return reducible.Unpack(as_node(iterable), tuple(variables), star)


def delete(target: Node) -> Node:
    """`del target`."""
    return _on_target(target, nodes.Delete)


# Operators


def binary(op: str, left: object, right: object) -> Binary:
    """Any binary operator, by the name of its factory."""
    find_operator(BINARY, op)
    return _binary_factory(op)(left, right)


def unary(op: str, operand: object) -> nodes.Unary:
    """Any unary operator, by the name of its factory."""
    return nodes.Unary(op, as_node(operand))


def _binary_factory(op: str) -> Callable[[object, object], Binary]:
    def factory(left: object, right: object) -> Binary:
        if not isinstance(left, Node):
            left = as_node(left) if op == "contains" else _like(left, right)
        if not isinstance(right, Node):
            right = as_node(right, left.type if left.type in KIND_OF else object)
        return Binary(op, left, right)

    factory.__name__ = factory.__qualname__ = op
    factory.__doc__ = f"`left {BINARY[op].symbol} right`." if op in BINARY else None
    return factory


def _unary_factory(op: str) -> Callable[[object], nodes.Unary]:
    def factory(operand: object) -> nodes.Unary:
        return unary(op, operand)

    factory.__name__ = factory.__qualname__ = op
    factory.__doc__ = f"The operator `{UNARY[op].symbol.strip()}`."
    return factory


add, sub, mul, truediv, floordiv = map(_binary_factory, ["add", "sub", "mul", "truediv", "floordiv"])
mod, pow, matmul, lshift, rshift = map(_binary_factory, ["mod", "pow", "matmul", "lshift", "rshift"])
and_, or_, xor, is_, is_not, contains = map(_binary_factory, ["and_", "or_", "xor", "is_", "is_not", "contains"])
lt, le, eq, ne, gt, ge = map(_binary_factory, ["lt", "le", "eq", "ne", "gt", "ge"])
wrapping_add, wrapping_sub = map(_binary_factory, ["wrapping_add", "wrapping_sub"])
wrapping_mul, wrapping_lshift = map(_binary_factory, ["wrapping_mul", "wrapping_lshift"])
neg, pos, invert, abs, wrapping_neg = map(_unary_factory, ["neg", "pos", "invert", "abs", "wrapping_neg"])
not_, truth = map(_unary_factory, ["not_", "truth"])


def _logical(op: str, operands: tuple[object, ...]) -> Node:
    result = _like(operands[0], *operands) if isinstance(operands[0], bool) else as_node(operands[0])
    for operand in operands[1:]:
        result = nodes.Logical(op, result, _like(operand, result) if isinstance(operand, bool) else as_node(operand))
    return result


def and_also(first: object, *rest: object) -> Node:
    """Python's `and`."""
    return _logical("and_also", (first, *rest))


def or_else(first: object, *rest: object) -> Node:
    """Python's `or`."""
    return _logical("or_else", (first, *rest))


def coalesce(first: object, *rest: object) -> Node:
    """The first operand that is not None."""
    return _logical("coalesce", (first, *rest))


def convert(operand: object, type: builtins.type, *, wrapping: bool = False) -> nodes.Convert:
    """Checks, boxes, unboxes or changes the type of a value."""
    return nodes.Convert(as_node(operand), type, bool(wrapping))


def type_is(operand: object, classes: object, *, exact: bool = False) -> nodes.TypeIs:
    """`isinstance(operand, classes)` or, if `exact`, `type(operand) is classes`."""
    return nodes.TypeIs(as_node(operand), as_node(classes), bool(exact))


def type_as(operand: object, cls: type) -> reducible.TypeAs:
    """The operand if it is an instance of `cls`, and otherwise None."""
    return reducible.TypeAs(as_node(operand), cls)


# Members, indexes, calls and construction


def member(target: object, name: str) -> nodes.Member:
    """`target.name`."""
    return nodes.Member(as_node(target), name)


def index(target: object, key: object) -> nodes.Index:
    """`target[key]`."""
    container = as_node(target)
    is_position = type(key) is int and element_type(container.type) is not None
    return nodes.Index(container, as_node(key, int64 if is_position else object))


def slice_(start: object = None, stop: object = None, step: object = None) -> nodes.Call:
    """`start:stop:step`, as a key."""
    return call(slice, start, stop, step)


def array(item_type: type, *items: object) -> reducible.New:
    """A new `Array[item_type]` of these items."""
    check_storable(item_type, "an array's items")
    checked = [item if isinstance(item, nodes.Star) else as_node(item, item_type) for item in items]
    for item in checked:
        if isinstance(item, Node):
            check_assignable(item.type, item_type, "an item of the array")
    return new(Array[item_type], tuple_(*checked))  # type: ignore[valid-type]


def zeros(item_type: type, length: object) -> nodes.Convert:
    """A new `Array[item_type]` of `length` zeros."""
    cls: Any = Array[item_type]  # type: ignore[valid-type]
    return convert(call(cls.zeros, length), cls)


def length(target: object) -> nodes.Unary:
    """`len(target)`, as an int64."""
    return unary("len", target)


def call(function: object, /, *args: object, **kwargs: object) -> nodes.Call:
    """Among `args` may be `star(...)`, and after those `keyword(...)` and `double_star(...)`."""
    return nodes.Call(as_node(function), _arguments(args, kwargs))


def call_method(target: object, name: str, /, *args: object, **kwargs: object) -> nodes.Call:
    """`target.name(*args, **kwargs)`, with no bound method."""
    return call(member(target, name), *args, **kwargs)


def keyword(name: str, value: object) -> nodes.Keyword:
    """`name=value`, among arguments."""
    return nodes.Keyword(name, as_node(value))


def star(iterable: object) -> nodes.Star:
    """`*iterable`, among arguments or items."""
    return nodes.Star(as_node(iterable))


def double_star(mapping: object) -> nodes.DoubleStar:
    """`**mapping`, among arguments or pairs."""
    return nodes.DoubleStar(as_node(mapping))


def dynamic(binder: Binder, /, *args: object, **kwargs: object) -> nodes.Dynamic:
    """An operation that `binder` says how to perform."""
    return nodes.Dynamic(binder, _arguments(args, kwargs))


def new(cls: type, /, *args: object, **kwargs: object) -> reducible.New:
    """A call of a class, with that class as its type."""
    return reducible.New(cls, _arguments(args, kwargs))


def tuple_(*items: object) -> nodes.Collection:
    """A new tuple."""
    return nodes.Collection(tuple, _arguments(items, {}))


def list_(*items: object) -> nodes.Collection:
    """A new list."""
    return nodes.Collection(list, _arguments(items, {}))


def set_(*items: object) -> reducible.New:
    """A new set."""
    return new(set, tuple_(*items))


def dict_(*pairs: tuple[object, object] | nodes.DoubleStar) -> reducible.Dict:
    """Among the pairs may be `double_star(mapping)`. As in Python's display, a later key replaces an earlier one."""
    return reducible.Dict(tuple(map(_entry, pairs)))


def _entry(pair: object) -> tuple[Node, Node] | nodes.DoubleStar:
    if isinstance(pair, nodes.DoubleStar):
        return pair
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise TypeError(f"an entry of a dict is a pair of a key and a value, or a double_star, not {pair!r}")
    return as_node(pair[0]), as_node(pair[1])


def special_method(target: object, name: str, default: object = None) -> nodes.Call:
    """A member of the target's class, bound to the target, as Python finds `__enter__`. Without one, `default`."""
    return call(find_special_method, target, name, default)


def super_(cls: object, instance: object, function: object = super) -> nodes.Call:
    """`function(cls, instance)`. With the cell of a class for `cls`, this is Python's `function()` in a method."""
    return call(call_super, function, cls, instance)


def super_method(cls: object, instance: object, name: str, function: object = super) -> nodes.Call:
    """A member of `super_(...)`, as a function that takes the instance first. A plain method is not bound."""
    return call(find_super_method, function, cls, instance, name)


# Control


def block(*body: object, variables: Iterable[Variable] = ()) -> nodes.Block:
    """Runs nodes in order, with fresh `variables`, and gives the value of the last."""
    return nodes.Block(tuple(map(as_node, body)), tuple(variables))


def condition(test: object, then: object, otherwise: object, type: builtins.type | None = None) -> nodes.Conditional:
    """`then if test else otherwise`."""
    if type is None:
        return nodes.Conditional(as_node(test), _like(then, otherwise), _like(otherwise, then))
    return nodes.Conditional(as_node(test), as_node(then, type), as_node(otherwise, type), type)


def if_(test: object, then: object, otherwise: object = _MISSING) -> nodes.Conditional:
    """A conditional statement, which has no value."""
    return nodes.Conditional(as_node(test), as_node(then), _optional(otherwise), void)


def switch(subject: object, *cases: tuple[object, object], default: object = _MISSING) -> nodes.Switch:
    """Each case is a pair: a value or a list of values, and a body. With no default, the switch has no value."""
    for case in cases:
        if not isinstance(case, tuple) or len(case) != 2:
            raise TypeError(f"a case is a pair of its values and its body, not {case!r}")
    otherwise = EMPTY if default is _MISSING else default
    common = common_type([body.type for body in [otherwise, *[body for _, body in cases]] if isinstance(body, Node)])
    context = common if common in KIND_OF else object
    built = [
        nodes.Case(
            tuple([_like(test, subject) for test in (tests if isinstance(tests, list) else [tests])]),
            as_node(body, context),
        )
        for tests, body in cases
    ]
    return nodes.Switch(as_node(subject), tuple(built), as_node(otherwise, context))


def label_target(name: str, type: builtins.type = void) -> LabelTarget:
    """Somewhere to jump to, with a value of `type`."""
    return LabelTarget(name, type)


def _carried(value: object, target: LabelTarget | None) -> Node:
    return _optional(value, target.type if isinstance(target, LabelTarget) else object)


def label(target: LabelTarget, default: object = _MISSING) -> nodes.Label:
    """Marks the point that jumps to `target` reach."""
    return nodes.Label(target, _carried(default, target))


def goto(target: LabelTarget, value: object = _MISSING) -> nodes.Goto:
    """Jumps to a label, with a value for it."""
    return nodes.Goto("goto", target, _carried(value, target))


def break_(target: LabelTarget | None = None, value: object = _MISSING) -> nodes.Goto:
    """Leaves the innermost loop, or the one with that label."""
    return nodes.Goto("break", target, _carried(value, target))


def continue_(target: LabelTarget | None = None) -> nodes.Goto:
    """Goes round the innermost loop, or the one with that label."""
    return nodes.Goto("continue", target, EMPTY)


def return_(value: object = _MISSING) -> nodes.Return:
    """Leaves the innermost lambda."""
    return nodes.Return(_optional(value))


def loop(body: object, break_label: LabelTarget | None = None, continue_label: LabelTarget | None = None) -> nodes.Loop:
    """Repeats `body` until a jump leaves it."""
    return nodes.Loop(as_node(body), break_label, continue_label)


def while_(
    test: object, body: object, break_label: LabelTarget | None = None, continue_label: LabelTarget | None = None
) -> reducible.While:
    """Repeats `body` while `test` is true."""
    return reducible.While(as_node(test), as_node(body), break_label, continue_label)


def for_(
    variable: Variable,
    iterable: object,
    body: object,
    break_label: LabelTarget | None = None,
    continue_label: LabelTarget | None = None,
) -> reducible.For:
    """Runs `body` with each item in `variable`."""
    return reducible.For(variable, as_node(iterable), as_node(body), break_label, continue_label)


def for_range(
    variable: Variable,
    start: object,
    stop: object,
    body: object,
    break_label: LabelTarget | None = None,
    continue_label: LabelTarget | None = None,
) -> reducible.ForRange:
    """Counts `variable` from `start` up to `stop`, with no iterator."""
    bounds = _like(start, variable), _like(stop, variable)
    return reducible.ForRange(variable, *bounds, as_node(body), break_label, continue_label)


def throw(exception: object, cause: object = _MISSING) -> nodes.Throw:
    """`raise exception from cause`."""
    return nodes.Throw(as_node(exception), None if cause is _MISSING else as_node(cause))


def rethrow() -> nodes.Throw:
    """Throws again what the enclosing catch caught."""
    return nodes.Throw()


def catch(classes: object, body: object, *, variable: Variable | None = None, when: object = _MISSING) -> nodes.Catch:
    """A clause of `try_`, for exceptions of `classes` for which `when` is true."""
    return nodes.Catch(as_node(classes), variable, None if when is _MISSING else as_node(when), as_node(body))


def try_(body: object, *handlers: nodes.Catch, fault: object = None, finally_: object = None) -> nodes.Try:
    """Runs `body` with catch clauses, a `fault` block for exceptions alone, and a `finally_` block."""
    return nodes.Try(as_node(body), handlers, *[None if part is None else as_node(part) for part in (fault, finally_)])


def at(span: Span | tuple[Any, ...], body: object) -> Node:
    """Gives a source position: a `Span`, or a tuple of its fields. A lambda stays a lambda."""
    span = Span(*span) if type(span) is tuple else span
    return body.replace(span=span) if isinstance(body, nodes.Lambda) else nodes.At(span, as_node(body))  # type: ignore[arg-type]


# Functions


def lambda_(
    parameters: Iterable[Variable],
    body: object,
    *,
    name: str = "<lambda>",
    returns: type = object,
    generator: bool = False,
    asynchronous: bool = False,
    qualname: str | None = None,
    doc: str | None = None,
    namespace: Node | None = None,
) -> nodes.Lambda:
    """A body that yields makes a generator, and one that awaits makes a coroutine, without being told to.

    `namespace` is what Python code sees as the function's locals, in place of its variables: `globals_()` for the body
    of a module, or the parameter that holds a mapping, as for the body of a class.
    """
    if isinstance(parameters, Node):
        raise TypeError(f"a lambda takes a list of parameters, not {parameters!r}")
    parameters = tuple(parameters)
    defaults: tuple[Node | None, ...] = ()
    for parameter in parameters:
        if getattr(parameter, "default", None) is not None:
            defaults = tuple([getattr(each, "default", None) for each in parameters])
            break
    body = body if isinstance(body, (Node, nodes.Deferred)) else as_node(body, returns)
    return nodes.Lambda(
        parameters, body, name, returns, defaults, bool(generator), bool(asynchronous), None, qualname, doc, namespace
    )


def deferred(build: Callable[[], Node], captures: Iterable[Variable] = (), *, frames: int = 0) -> nodes.Deferred:
    """A body for `lambda_` that is built at the first call. It may use only the outer variables in `captures`."""
    return nodes.Deferred(build, tuple(captures), frames)


def current_function() -> nodes.CurrentFunction:
    """The innermost enclosing lambda, as a function."""
    return nodes.CurrentFunction()


def yield_(value: object = None) -> nodes.Yield:
    """`yield value`."""
    return nodes.Yield(as_node(value))


def yield_from(iterable: object) -> nodes.YieldFrom:
    """`yield from iterable`."""
    return nodes.YieldFrom(as_node(iterable))


def await_(awaitable: object) -> nodes.Await:
    """`await awaitable`."""
    return nodes.Await(as_node(awaitable))


def quote(tree: Node) -> reducible.Quote:
    """Evaluates to the tree itself, sharing the variables that it uses."""
    return reducible.Quote(tree)
