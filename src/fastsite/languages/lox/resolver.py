"""Which variable each name means. The parser says where scopes begin and end, and fastsite makes the closures."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from fastsite import expr as E

from .errors import Faults
from .scanner import Token

FunctionKind = Literal["function", "method", "initializer"]
Scope = dict[str, E.Variable]


class Resolver:
    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self.scopes: list[Scope] = []
        self.functions: list[FunctionKind] = []
        # For each class around this point: the methods that it names after `super.`, or None with no superclass.
        self.classes: list[Scope | None] = []
        self.initializing: E.Node | None = None
        self.defined_globals: set[str] = set()

    @contextmanager
    def scope(self) -> Iterator[Scope]:
        self.scopes.append({})
        try:
            yield self.scopes[-1]
        finally:
            self.scopes.pop()

    @contextmanager
    def function(self, kind: FunctionKind) -> Iterator[Scope]:
        """The scope that a function's parameters share with its body. A method's first parameter is `this`."""
        self.functions.append(kind)
        try:
            with self.scope() as scope:
                if kind != "function":
                    scope["this"] = E.variable("this")
                yield scope
        finally:
            self.functions.pop()

    @contextmanager
    def class_body(self, has_superclass: bool) -> Iterator[Scope]:
        inherited: Scope = {}
        self.classes.append(inherited if has_superclass else None)
        try:
            yield inherited
        finally:
            self.classes.pop()

    def declare(self, name: Token) -> E.Node:
        """A variable of the innermost scope. Outside them all it is a global, which may be declared again."""
        if not self.scopes:
            return E.global_(name.text)
        if name.text in self.scopes[-1]:
            self.faults.add(name, "Already a variable with this name in this scope.")
        variable = self.scopes[-1][name.text] = E.variable(name.text)
        return variable

    @contextmanager
    def initializer(self, variable: E.Node) -> Iterator[None]:
        self.initializing = variable
        try:
            yield
        finally:
            self.initializing = None
        if isinstance(variable, E.Global):
            self.defined_globals.add(variable.name)

    def find(self, name: str) -> E.Node:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return E.global_(name)

    def read(self, name: Token) -> E.Node:
        variable = self.find(name.text)
        if variable is self.initializing:
            self.faults.add(name, "Can't read local variable in its own initializer.")
        return variable

    def surely_exists(self, variable: E.Node) -> bool:
        """The top level runs in order, so a global exists for all the code that comes after its `var`."""
        return not isinstance(variable, E.Global) or variable.name in self.defined_globals

    def this(self, keyword: Token) -> E.Node:
        if not self.classes:
            self.faults.add(keyword, "Can't use 'this' outside of a class.")
        return self.find("this")

    def inherited(self, keyword: Token, name: Token) -> E.Node:
        """The variable for `super.name`. Classes never change, so it is set once, when the class is declared."""
        variable = E.variable(f".super.{name.text}")
        if not self.classes:
            self.faults.add(keyword, "Can't use 'super' outside of a class.")
        elif (methods := self.classes[-1]) is None:
            self.faults.add(keyword, "Can't use 'super' in a class with no superclass.")
        else:
            return methods.setdefault(name.text, variable)
        return variable

    def check_superclass(self, name: Token, superclass: Token) -> None:
        if name.text == superclass.text:
            self.faults.add(superclass, "A class can't inherit from itself.")

    def check_return(self, keyword: Token, has_value: bool) -> None:
        if not self.functions:
            self.faults.add(keyword, "Can't return from top-level code.")
        elif has_value and self.functions[-1] == "initializer":
            self.faults.add(keyword, "Can't return a value from an initializer.")

    def default_result(self) -> E.Node:
        """What the current function gives if it names no value."""
        return self.find("this") if self.functions[-1:] == ["initializer"] else E.constant(None)
