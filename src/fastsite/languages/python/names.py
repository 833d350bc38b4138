"""Where each name lives: in a variable, in the namespace of a class, or among the globals."""

from __future__ import annotations

from collections.abc import Iterator

from ... import expr as E
from .scopes import CLASS, CLASS_CELLS, MODULE, Scope


class Names:
    """The variables of one scope. They are made as they are met, which is the order that `locals()` has."""

    def __init__(self, scope: Scope, outer: Names | None, prefix: str) -> None:
        self.scope, self.outer = scope, outer
        self.prefix = prefix
        """How the qualified names of the definitions here begin."""
        self.variables: dict[str, E.Variable] = {}
        self.new_variable = E.Variable

    def variable(self, name: str) -> E.Variable:
        variable = self.variables.get(name)
        if variable is None:
            variable = self.variables[name] = self.new_variable(name)
        return variable

    def outwards(self) -> Iterator[Names]:
        names: Names | None = self
        while names is not None:
            yield names
            names = names.outer

    def find(self, name: str) -> E.Variable | None:
        """The variable that a name means in a function here, or None for a global."""
        names: Names | None = self
        while names is not None:
            scope = names.scope
            if scope.kind is CLASS:
                if name in CLASS_CELLS:
                    return names.variable(name)
            elif scope.kind is MODULE or name in scope.globals:
                return None
            elif name in scope.bound:
                return names.variable(name)
            names = names.outer
        return None

    def find_outside(self, name: str) -> E.Variable | None:
        return None if self.outer is None else self.outer.find(name)

    def captures(self, inner: Scope) -> list[E.Variable]:
        """The variables that a function directly inside this scope uses, in the order of CPython's closures."""
        if self.outer is None:
            return []
        if self.scope.kind is CLASS and self.outer.outer is None:
            return [self.variable(name) for name in sorted(inner.free & CLASS_CELLS)]
        return [variable for name in sorted(inner.free) if (variable := self.find(name)) is not None]

    def qualified(self, name: str) -> str:
        return name if self.scope.mangle(name) in self.scope.globals else self.prefix + name
