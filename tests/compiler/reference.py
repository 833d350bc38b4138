"""A plain recursive evaluator: the meaning of each node, written with no thought for speed.

It is made of generators only so that a `yield` in a tree can be a yield here.
"""

import math
import operator
import struct
import sys

import fastsite as fs
from fastsite import expr as E


class TooLarge(BaseException):
    """The tree would compute something huge, so it is no use as a test."""


class Jump(BaseException):
    def __init__(self, target, value=None):
        self.target, self.value = target, value


def is_scalar(cls):
    return isinstance(cls, fs.ValueType)


def new_cell(variable):
    return [variable.type()] if is_scalar(variable.type) else []


def boxed(value):
    """A value of a value type has no identity, so each boxing makes a new object."""
    if type(value) is float:
        return struct.unpack("d", struct.pack("d", value))[0]
    return int(str(value)) if type(value) is int else value


def convert(value, source, target, wrapping=False):
    if is_scalar(source) and is_scalar(target):
        if target is fs.boolean:
            return bool(value)
        return target.wrap(value) if wrapping else target(float(value) if target.kind == "f" else int(value))
    if is_scalar(target):
        return target(value)
    if not isinstance(value, target):
        raise TypeError
    return value


def operate(op, left, right):
    name = op.removeprefix("i") if op.removeprefix("i") in ("mul", "pow", "lshift", "add") else None
    sizes = [abs(x) if isinstance(x, int) else 0 for x in (left, right)]
    if name in ("pow", "lshift") and sizes[1] > 300 and isinstance(left, int):
        raise TooLarge
    if name == "mul" and max(sizes) > 50 and any(isinstance(x, (str, list, tuple)) for x in (left, right)):
        raise TooLarge
    result = getattr(operator, op)(left, right)
    if (isinstance(result, int) and result.bit_length() > 2000) or operator.length_hint(result) > 500:
        raise TooLarge
    return result


def operate_typed(op, cls, result_type, left, right):
    op = {"iand": "and_", "ior": "or_"}.get(op, op.removeprefix("i"))
    if op == "pow" and cls.kind != "f":
        if right < 0:
            raise ValueError
        if right > 64 and abs(left) > 1:
            raise OverflowError
    elif op == "pow" and -math.inf < left < 0 and math.isfinite(right) and right % 1:
        raise ValueError
    if op.endswith("lshift"):
        right = min(right, 200)
    result = getattr(operator, op.removeprefix("wrapping_"))(left, right)
    return cls.wrap(result) if op.startswith("wrapping_") else result_type(result)


def enterable_children(node):
    match node:
        case E.Reducible():
            return [node.reduced]
        case E.Block(body, ()):
            return body
        case E.Conditional(_, then, otherwise):
            return [then, otherwise]
        case E.Switch(_, cases, default):
            return [*[case.body for case in cases], default]
        case E.Loop(body) | E.At(_, body) | E.Label(_, body):
            return [body]
    return []


def places(node, target):
    return (isinstance(node, E.Label) and node.target is target) or any(
        places(child, target) for child in enterable_children(node)
    )


def make_function(node, scope):
    def activate(*args):
        cells = {p: [convert(arg, object, p.type)] for p, arg in zip(node.parameters, args, strict=True)}
        try:
            yield from evaluate(E.return_(node.force()), scope | cells | {"returns": node.returns})
        except Jump as jump:
            assert jump.target == "return"
            return jump.value

    def call(*args):
        try:
            next(activate(*args))
        except StopIteration as stop:
            return stop.value
        raise AssertionError("it yielded")

    return activate if node.generator else call


def evaluate(node, scope, wanted=None, jump=None):
    """With `jump`, evaluation enters the node at that jump's label."""
    value = yield from evaluate_plainly(node, scope, jump)
    if node.type is E.void:
        return None
    should_box = wanted is not None and is_scalar(node.type) and not is_scalar(wanted)
    return boxed(value) if should_box and not isinstance(node, E.Constant) else value


def evaluate_all(nodes, scope):
    values = []
    for node in nodes:
        value = yield from evaluate(node.value if isinstance(node, E.Star) else node, scope, object)
        values += value if isinstance(node, E.Star) else [value]
    return values


def test(node, scope):
    """Like CPython, this asks each operand of `and`, `or` and `not` for its truth only once."""
    match node:
        case E.Logical("and_also", left, right):
            return (yield from test(left, scope)) and (yield from test(right, scope))
        case E.Logical("or_else", left, right):
            return (yield from test(left, scope)) or (yield from test(right, scope))
        case E.At(_, body):
            return (yield from test(body, scope))
    return bool((yield from evaluate(node, scope)))


def evaluate_plainly(node, scope, jump):
    match node:
        case E.Reducible():
            return (yield from evaluate(node.reduced, scope, None, jump))
        case E.At(_, body):
            return (yield from evaluate(body, scope, None, jump))
        case E.Constant(value):
            return value
        case E.Variable():
            if not scope[node]:
                raise NameError(node.name)
            return scope[node][0]
        case E.Assign(E.Variable() as variable, value):
            scope[variable][:] = [(yield from evaluate(value, scope, variable.type))]
            return scope[variable][0]
        case E.Assign(E.Member(owner, name), value):
            owner, value = yield from evaluate_all([owner, value], scope)
            setattr(owner, name, value)
            return value
        case E.Assign(E.Index(owner, index), value):
            owner, index, value = yield from evaluate_all([owner, index, value], scope)
            owner[index] = value
            return value
        case E.Delete(variable):
            yield from evaluate(variable, scope)
            scope[variable].clear()
        case E.Binary(op, left, right):
            values = yield from evaluate_all([left, right], scope)
            if is_scalar(left.type) and is_scalar(right.type):
                return operate_typed(op, left.type, node.type, *values)
            return operate(op, *values)
        case E.Logical(op, left, right):
            value = yield from evaluate(left, scope, node.type)
            decided = value is not None if op == "coalesce" else bool(value) == (op == "or_else")
            return value if decided else (yield from evaluate(right, scope, node.type))
        case E.Unary("not_" | "truth" as op, operand):
            return (yield from test(operand, scope)) == (op == "truth")
        case E.Unary(op, operand):
            value = yield from evaluate(operand, scope)
            if op in ("iter", "len"):
                return iter(value) if op == "iter" else len(value)
            value = getattr(operator, op.removeprefix("wrapping_"))(value)
            if not is_scalar(node.type):
                return value
            return node.type.wrap(value) if op in ("wrapping_neg", "invert") else node.type(value)
        case E.Convert(operand, cls, wrapping):
            return convert((yield from evaluate(operand, scope, cls)), operand.type, cls, wrapping)
        case E.TypeIs(operand, classes, exact):
            value, classes = yield from evaluate_all([operand, classes], scope)
            return type(value) is classes if exact else isinstance(value, classes)
        case E.Member(owner, name):
            return getattr((yield from evaluate(owner, scope)), name)
        case E.Index(owner, index):
            return operator.getitem(*(yield from evaluate_all([owner, index], scope)))
        case E.Collection(cls, items):
            return cls((yield from evaluate_all(items, scope)))
        case E.Call(function, arguments):
            function, *arguments = yield from evaluate_all([function, *arguments], scope)
            return function(*arguments)
        case E.Dynamic(binder, arguments):
            return operate(binder.op, *(yield from evaluate_all(arguments, scope)))
        case E.Advance(iterator, variable):
            for item in (yield from evaluate(iterator, scope)):
                scope[variable][:] = [convert(item, object, variable.type)]
                return True
            return False
        case E.Lambda():
            return make_function(node, scope)
        case E.Yield(value):
            return (yield (yield from evaluate(value, scope, object)))
        case E.Goto(kind, target, value):
            raise Jump(target or kind, (yield from evaluate(value, scope, target and target.type)))
        case E.Return(value):
            value, returns = (yield from evaluate(value, scope, object)), scope["returns"]
            raise Jump("return", value if returns is object else boxed(convert(value, object, returns)))
        case E.Throw(None):
            raise scope["caught"]
        case E.Throw(exception):
            raise (yield from evaluate(exception, scope))
        case E.Try():
            return (yield from evaluate_try(node, scope))
        case _:
            if isinstance(node, E.Block):
                scope = scope | {variable: new_cell(variable) for variable in node.variables}
            while True:
                try:
                    return (yield from evaluate_structure(node, scope, jump))
                except Jump as caught:
                    inside = node.body if isinstance(node, E.Block) else [node]
                    if not any(places(child, caught.target) for child in inside):
                        raise
                    jump = caught


def evaluate_structure(node, scope, jump):
    match node:
        case E.Block(body):
            value = None
            for statement in body:
                if jump is None or places(statement, jump.target):
                    value, jump = (yield from evaluate(statement, scope, None, jump)), None
            return value
        case E.Label(target, default):
            if jump is not None and jump.target is target:
                return jump.value
            return (yield from evaluate(default, scope, target.type, jump))
        case E.Loop(body, break_label, continue_label):
            while True:
                try:
                    entering, jump = jump, None
                    yield from evaluate(body, scope, None, entering)
                except Jump as caught:
                    if caught.target in ("break", break_label):
                        return caught.value
                    if caught.target not in ("continue", continue_label):
                        raise
    if jump is not None:
        (branch,) = [child for child in enterable_children(node) if places(child, jump.target)]
    elif isinstance(node, E.Conditional):
        branch = node.then if (yield from test(node.test, scope)) else node.otherwise
    else:
        branch = yield from choose_case(node, scope)
    return (yield from evaluate(branch, scope, node.type, jump))


def choose_case(node, scope):
    subject = yield from evaluate(node.subject, scope)
    for case in node.cases:
        for value in case.tests:
            if subject == (yield from evaluate(value, scope)):
                return case.body
    return node.default


def evaluate_try(node, scope):
    try:
        try:
            return (yield from evaluate(node.body, scope, node.type))
        except Exception as error:
            for handler in node.handlers:
                if isinstance(error, (yield from evaluate(handler.classes, scope))):
                    inner = scope | {"caught": error, handler.variable: [error]}
                    if handler.when is None or (yield from test(handler.when, inner)):
                        return (yield from evaluate(handler.body, inner, node.type))
            raise
    except (Exception, GeneratorExit):
        if node.fault is not None:
            yield from evaluate(node.fault, scope)
        raise
    finally:
        # A jump in the block would hide that the tree is no use as a test.
        if node.finally_ is not None and not isinstance(sys.exception(), TooLarge):
            yield from evaluate(node.finally_, scope)
