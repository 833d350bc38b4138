"""Prints a tree like source code, in time and space that are linear in its size."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Iterator
from typing import Any

from .._fastsite import Binder, CallSite
from . import nodes as n
from . import reducible as r
from .base import Part
from .operators import ATOM, BINARY, COMPARISON, CONDITION, LOGICAL, POWER, SIGN, STATEMENT, UNARY
from .types import name_of, void

# A layout is a list of text, parts, (part, least precedence) pairs and these.
_INDENT, _DEDENT, _NEWLINE = 1, -1, 0
_DEEPEST_INDENT = 32
_SUMMARY_LENGTH = 60
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


def pieces(tree: Part) -> Iterator[str]:
    printer, depth = _Printer(), 0
    pending: list[Any] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, int):
            depth += item
            yield "\n" + "    " * min(depth, _DEEPEST_INDENT)
        else:
            part, least = item if isinstance(item, tuple) else (item, STATEMENT)
            while isinstance(part, n.At):
                part = part.body
            precedence, layout = printer.lay_out(part)
            pending += reversed(["(", *layout, ")"] if precedence < least else layout)


def summary(tree: Part) -> str:
    """The start of the text, on one line."""
    text = ""
    for piece in pieces(tree):
        text += " " if piece.startswith("\n") else piece
        if len(text) > _SUMMARY_LENGTH:
            return text[:_SUMMARY_LENGTH] + "..."
    return text


def describe_value(value: object) -> str:
    if isinstance(value, Binder) and type(value).__repr__ is object.__repr__:
        return type(value).__qualname__
    if type(value) is CallSite:
        return f"site[{describe_value(value.binder)}]"
    name = getattr(value, "__qualname__", None) if callable(value) else None
    if isinstance(value, int) and value.bit_length() > 256:
        return f"<an integer of {value.bit_length()} bits>"
    return name if isinstance(name, str) else _SHORT.repr(value)


def _joined(layouts: Iterable[list[Any]], separator: object = ", ") -> list[Any]:
    return [piece for layout in layouts for piece in (separator, *layout)][1:]


def _listed(parts: Iterable[Part]) -> list[Any]:
    return _joined([(part, CONDITION)] for part in parts)


def _lines(lines: list[list[Any]]) -> list[Any]:
    return ["{", _INDENT, *_joined(lines, _NEWLINE), _DEDENT, "}"] if lines else ["{}"]


def _braced(body: Part) -> list[Any]:
    while isinstance(body, n.At):
        body = body.body
    return [body] if isinstance(body, n.Block) else _lines([[body]])


def _typed(cls: type) -> str:
    return "" if cls is object else f": {name_of(cls)}"


class _Printer:
    def __init__(self) -> None:
        self.names: dict[Part, str] = {}
        self.uses: dict[tuple[bool, str], int] = {}

    def name(self, part: n.Variable | n.LabelTarget) -> str:
        """Different variables of one name are numbered."""
        if part not in self.names:
            key = isinstance(part, n.Variable), part.name
            count = self.uses[key] = self.uses.get(key, 0) + 1
            self.names[part] = part.name if count == 1 else f"{part.name}#{count}"
        return self.names[part]

    def lay_out(self, part: Part) -> tuple[int, list[Any]]:
        match part:
            case n.Binary(op, left, right) | n.Logical(op, left, right):
                symbol, precedence = (BINARY.get(op) or LOGICAL[op])[:2]
                left_least, right_least = precedence + (precedence in (COMPARISON, POWER)), precedence + 1
                return precedence, [(left, left_least), f" {symbol} ", (right, right_least)]
            case n.Variable() | n.LabelTarget():
                return ATOM, [self.name(part)]
            case n.Global(name):
                return ATOM, [name]
            case r.In(item, container):
                return COMPARISON, [(item, COMPARISON + 1), " in ", (container, COMPARISON + 1)]
            case r.Chain(ops, (first, *rest)):
                links = [(f" {BINARY[op].symbol} ", (each, COMPARISON + 1)) for op, each in zip(ops, rest, strict=True)]
                return COMPARISON, [(first, COMPARISON + 1), *[piece for link in links for piece in link]]
            case n.Constant(value, cls):
                text = "pass" if cls is void else describe_value(value)
                return SIGN if text.startswith("-") else ATOM, [text]
            case n.Unary(op, operand) if UNARY[op].precedence != ATOM:
                return UNARY[op].precedence, [UNARY[op].symbol, (operand, UNARY[op].precedence)]
            case n.Conditional(test, then, otherwise) if part.type is not void:
                tight = CONDITION + 1
                return CONDITION, [(then, tight), " if ", (test, tight), " else ", (otherwise, CONDITION)]
        statement = self.statement(part)
        return (STATEMENT, statement) if statement else (ATOM, self.atom(part))

    def atom(self, part: Part) -> list[Any]:
        match part:
            case n.Block(body, variables):
                declarations = ", ".join([self.name(variable) + _typed(variable.type) for variable in variables])
                return _lines([*([[f"var {declarations}"]] if variables else []), *[[node] for node in body]])
            case n.Member(target, name):
                return [(target, ATOM), f".{name}"]
            case n.Index(target, index):
                return [(target, ATOM), "[", index, "]"]
            case n.Call(function, arguments):
                return [(function, ATOM), "(", *_listed(arguments), ")"]
            case n.Dynamic(binder, arguments):
                return [f"dynamic[{describe_value(binder)}](", *_listed(arguments), ")"]
            case r.Dict(entries):
                pairs = [[each[0], ": ", each[1]] if isinstance(each, tuple) else [each] for each in entries]
                return ["{", *[piece for pair in pairs for piece in (", ", *pair)][1:], "}"]
            case r.New(cls, arguments):
                return [f"new {name_of(cls)}(", *_listed(arguments), ")"]
            case n.Keyword(name, value):
                return [f"{name}=", (value, CONDITION)]
            case n.Star(value) | n.DoubleStar(value):
                return ["*" if isinstance(part, n.Star) else "**", (value, ATOM)]
            case n.Collection(cls, items):
                return ["[", *_listed(items), "]"] if cls is list else ["(", *_listed(items), ",)"[len(items) != 1 :]]
            case n.Convert(operand, cls, wrapping):
                return [name_of(cls), ".wrap(" if wrapping else "(", operand, ")"]
            case n.Unary(op, operand):
                return [f"{op}(", operand, ")"]
            case n.TypeIs(operand, classes, exact):
                return ["type_is_exactly(" if exact else "isinstance(", *_listed([operand, classes]), ")"]
            case n.Deferred():
                return ["<not built yet>" if part.built is None else part.built]
        fields = [self.field(value) for value in part.fields]
        return [f"{type(part).__name__}(", *_joined(fields), ")"]

    def field(self, value: object) -> list[Any]:
        if isinstance(value, tuple):
            return ["(", *_joined(map(self.field, value)), ")"]
        return [value if isinstance(value, Part) else describe_value(value)]

    def statement(self, part: Part) -> list[Any] | None:
        match part:
            case n.Assign(target, value):
                return [target, " = ", value]
            case r.Update(op, target, value, post):
                return ["post " if post else "", target, f" {BINARY[op].symbol}= ", value]
            case n.Conditional(test, then, otherwise):
                rest = [otherwise] if isinstance(otherwise, n.Conditional) else _braced(otherwise)
                return ["if ", test, " ", *_braced(then), *([] if otherwise is n.EMPTY else [" else ", *rest])]
            case n.Switch(subject, cases, default):
                last = [] if default is n.EMPTY else [["default ", *_braced(default)]]
                return ["switch ", subject, " ", *_lines([*[[case] for case in cases], *last])]
            case n.Case(tests, body):
                return ["case ", *_listed(tests), " ", *_braced(body)]
            case n.Loop():
                return self.loop(["loop"], part)
            case r.Unpack(iterable, variables, star):
                targets = [piece for i, each in enumerate(variables) for piece in (", ", "*" * (i == star), each)]
                return ["[", *targets[1:], "] = ", iterable]
            case r.While(test):
                return self.loop(["while ", test], part)
            case r.For(variable, iterable):
                return self.loop(["for ", variable, " in ", iterable], part)
            case r.ForRange(variable, start, stop):
                return self.loop(["for ", variable, " from ", start, " below ", stop], part)
            case n.Label(target, default):
                return ["label ", target, *([] if default is n.EMPTY else [" after ", default])]
            case n.Goto(kind, target, value):
                return [
                    kind,
                    *([] if target is None else [" ", target]),
                    *([] if value is n.EMPTY else [" with ", value]),
                ]
            case n.Return(value):
                return ["return"] if value is n.EMPTY else ["return ", value]
            case n.Throw(exception, cause):
                return ["rethrow"] if exception is None else ["throw ", exception, *self.clause(" from ", cause)]
            case n.Try(body, handlers, fault, finally_):
                layout = ["try ", *_braced(body), *[piece for handler in handlers for piece in (" ", handler)]]
                for word, block in (" fault ", fault), (" finally ", finally_):
                    layout += [] if block is None else [word, *_braced(block)]
                return layout
            case n.Catch(classes, variable, when, body):
                clauses = *self.clause(" as ", variable), *self.clause(" when ", when)
                return ["catch ", classes, *clauses, " ", *_braced(body)]
            case n.Delete(value) | n.Yield(value) | n.YieldFrom(value) | n.Await(value):
                return [_KEYWORDS[type(part)], value]
            case n.Lambda():
                return self.function(part)
        return None

    def clause(self, word: str, part: Part | None) -> list[Any]:
        return [] if part is None else [word, part]

    def loop(self, head: list[Any], loop: n.Loop | r.While | r.For | r.ForRange) -> list[Any]:
        labels = *self.clause(" break: ", loop.break_label), *self.clause(" continue: ", loop.continue_label)
        return [*head, *labels, " ", *_braced(loop.body)]

    def function(self, function: n.Lambda) -> list[Any]:
        parameters: list[list[Any]] = []
        previous = ""
        for index, parameter in enumerate(function.parameters):
            kind = n.kind_of_parameter(parameter)
            if previous == "positional_only" != kind:
                parameters.append(["/"])
            if kind == "keyword_only" and previous not in ("keyword_only", "var_positional"):
                parameters.append(["*"])
            stars = {"var_positional": "*", "var_keyword": "**"}.get(kind, "")
            default = self.clause("=", function.defaults[index] if function.defaults else None)
            parameters.append([stars + self.name(parameter) + _typed(parameter.type), *default])
            previous = kind
        if previous == "positional_only":
            parameters.append(["/"])
        head = "async " * function.asynchronous + ("lambda" if function.name == "<lambda>" else f"def {function.name}")
        returns = "" if function.returns is object else f" -> {name_of(function.returns)}"
        return [f"{head}(", *_joined(parameters), f"){returns} ", *_braced(function.body)]


_KEYWORDS = {n.Delete: "del ", n.Yield: "yield ", n.YieldFrom: "yield from ", n.Await: "await "}
