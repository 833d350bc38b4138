"""What a lambda's variables and jumps refer to. Whatever refers to nothing is reported here, before anything runs."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

from .._fastsite import trampoline
from .base import Node, Part, Reducible, set_field
from .labels import ScopeError, find_label_scopes
from .nodes import (
    Assign,
    At,
    Await,
    Binary,
    Block,
    Catch,
    CellOf,
    Constant,
    Deferred,
    Delete,
    Dynamic,
    Global,
    Goto,
    Label,
    LabelTarget,
    Lambda,
    Loop,
    Parameter,
    Return,
    Throw,
    Variable,
    Yield,
    YieldFrom,
)
from .types import KIND_OF, name_of, void


class Scope:
    """What the compiler needs to know of one lambda before it lowers it. The class's values are the usual ones."""

    free: tuple[Variable, ...] = ()  # from enclosing lambdas
    captured: frozenset[Variable] = frozenset()  # its own variables that need a cell
    deleted: frozenset[Variable] = frozenset()
    labels: dict[Node, list[LabelTarget]] | None = None  # by the node throughout which they are visible
    generator = False
    asynchronous = False


_USUAL = Scope()


def scope_of(function: Lambda) -> Scope:
    """Checks a lambda and those in it. A deferred body is taken at its word."""
    return function._scope or trampoline(_find_scope(function))  # type: ignore[attr-defined, no-any-return]


def scope_of_body(function: Lambda) -> Scope:
    """Like `scope_of`, but this builds and checks a deferred body."""
    promised = scope_of(function)
    if not isinstance(function.body, Deferred):
        return promised
    built = function.replace(body=function.force())
    scope = scope_of(built)
    for variable in scope.free:
        if variable not in promised.free:
            raise ScopeError(f"{function.name} uses the variable {variable.name!r}, which is not among its captures")
    if (scope.generator, scope.asynchronous) != (promised.generator, promised.asynchronous):
        raise ScopeError(f"the deferred body of {function.name} yields or awaits: pass generator= or asynchronous=")
    return scope


def free_variables(tree: Node) -> tuple[Variable, ...]:
    """The variables that a tree uses and does not declare."""
    return scope_of(Lambda((), tree)).free


def _find_scope(function: Lambda) -> Scope | Generator[Any, Any, Scope]:
    body = function.body
    # Most deferred functions are never called, so they must cost little.
    if body.__class__ is Deferred and not (body.captures or function.generator or function.asynchronous):
        set_field(function, "_scope", _USUAL)
    return function._scope or _Analysis(function).run()  # type: ignore[attr-defined]


class _Analysis:
    def __init__(self, function: Lambda) -> None:
        self.function = function
        self.declared = dict.fromkeys(function.parameters, 1)
        self.free: dict[Variable, None] = {}
        self.pending: list[Any] = []
        self.found: dict[str, Any] = {}  # how the scope differs from the usual one
        self.loops: list[Loop] = []
        self.loop_labels: dict[LabelTarget | None, int] = {}
        self.catches = 0
        self.uses_labels = self.delegates = False

    def run(self) -> Generator[Any, Any, Scope]:
        function, pending, declared, free = self.function, self.pending, self.declared, self.free
        if isinstance(function.body, Deferred):
            pending += reversed(function.body.captures)
        else:
            pending.append(function.body)
            self.check_result(function.body)
        while pending:
            part = pending.pop()
            cls = part.__class__
            if cls is Variable or cls is Parameter:
                if not declared.get(part):
                    free[part] = None
            elif cls is At:
                pending.append(part.body)
            elif cls is Constant or cls is Global or part is None:
                pass
            elif cls is Dynamic:
                pending += reversed(part.arguments)
            elif cls is Binary:
                pending += part.right, part.left
            elif cls is Assign:
                pending += part.value, part.target
            elif cls is tuple:
                pending += reversed(part)
            elif cls in _SPECIAL:
                _SPECIAL[cls](self, part)
            elif cls is Lambda:
                inner = yield _find_scope(part)
                self.capture(inner.free)
                pending.append(part.defaults)
            elif isinstance(part, Reducible):
                pending.append(part.reduced)
            elif isinstance(part, Part):
                pending += reversed(part.fields)
        return self.conclude()

    def conclude(self) -> Scope:
        function, found = self.function, self.found
        if self.free:
            found["free"] = tuple(self.free)
        if function.generator:
            found["generator"] = True
        if function.asynchronous:
            found["asynchronous"] = True
        if self.delegates and "asynchronous" in found:
            raise ScopeError(f"{function.name} is asynchronous, so it cannot use yield_from")
        if self.uses_labels:
            found["labels"] = find_label_scopes(function.force(), function.name)
        scope = Scope() if found else _USUAL
        for name, value in found.items():
            setattr(scope, name, value)
        set_field(function, "_scope", scope)
        return scope

    def capture(self, variables: tuple[Variable, ...]) -> None:
        for variable in variables:
            if self.declared.get(variable):
                self.found.setdefault("captured", set()).add(variable)
            else:
                self.free[variable] = None

    def check_result(self, value: Node) -> None:
        returns = self.function.returns
        if returns is not value.type and returns in KIND_OF and value.type in KIND_OF:
            name = self.function.name
            raise TypeError(f"{name} returns {name_of(returns)}, not {name_of(value.type)}: use expr.convert")

    def count(self, counts: dict[Any, int], keys: tuple[Any, ...], change: int) -> None:
        for key in keys:
            counts[key] = counts.get(key, 0) + change

    def block(self, block: Block) -> None:
        if block.variables:
            self.count(self.declared, block.variables, 1)
            self.pending.append(_Leave(block))
        self.pending += reversed(block.body)

    def catch(self, catch: Catch) -> None:
        self.pending += _Leave(catch), catch.body, catch.when, _EnterCatch(catch), catch.classes

    def enter_catch(self, marker: _EnterCatch) -> None:
        self.count(self.declared, (marker.catch.variable,), 1)
        self.catches += 1

    def loop(self, loop: Loop) -> None:
        self.loops.append(loop)
        self.count(self.loop_labels, (loop.break_label, loop.continue_label), 1)
        self.pending += _Leave(loop), loop.body

    def leave(self, marker: _Leave) -> None:
        part = marker.part
        if isinstance(part, Block):
            self.count(self.declared, part.variables, -1)
        elif isinstance(part, Catch):
            self.count(self.declared, (part.variable,), -1)
            self.catches -= 1
        else:
            self.count(self.loop_labels, (part.break_label, part.continue_label), -1)
            self.loops.pop()

    def goto(self, goto: Goto) -> None:
        self.pending.append(goto.value)
        if goto.target is not None:
            self.uses_labels |= not self.loop_labels.get(goto.target)
        elif not self.loops:
            raise ScopeError(f"{self.function.name} has a {goto.kind} outside any loop")
        elif goto.kind == "break" and self.loops[-1].type not in (void, object):
            raise TypeError(f"a break from a loop of type {name_of(self.loops[-1].type)} needs its label and a value")

    def label(self, label: Label) -> None:
        self.uses_labels = True
        self.pending.append(label.default)

    def return_(self, node: Return) -> None:
        self.check_result(node.value)
        self.pending.append(node.value)

    def throw(self, throw: Throw) -> None:
        if throw.exception is None and not self.catches:
            raise ScopeError(f"{self.function.name} has a rethrow outside any catch")
        self.pending += throw.cause, throw.exception

    def suspend(self, node: Yield | YieldFrom | Await) -> None:
        self.found["asynchronous" if isinstance(node, Await) else "generator"] = True
        self.delegates |= isinstance(node, YieldFrom)
        self.pending.append(node.value)

    def delete(self, delete: Delete) -> None:
        self.found.setdefault("deleted", set()).add(delete.target)
        self.pending.append(delete.target)


class _Leave:
    def __init__(self, part: Block | Catch | Loop) -> None:
        self.part = part


class _EnterCatch:
    def __init__(self, catch: Catch) -> None:
        self.catch = catch


_SPECIAL: dict[type, Callable[[_Analysis, Any], None]] = {
    Block: _Analysis.block,
    Catch: _Analysis.catch,
    _EnterCatch: _Analysis.enter_catch,
    Loop: _Analysis.loop,
    _Leave: _Analysis.leave,
    Goto: _Analysis.goto,
    Label: _Analysis.label,
    Return: _Analysis.return_,
    Throw: _Analysis.throw,
    Yield: _Analysis.suspend,
    YieldFrom: _Analysis.suspend,
    Await: _Analysis.suspend,
    Delete: _Analysis.delete,
    CellOf: lambda analysis, node: analysis.capture((node.variable,)),
}
