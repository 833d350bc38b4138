"""The tree for each construct. Whatever depends on the kind of a value is a message, which the binder answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MethodType

import fastsite as fs
from fastsite import expr as E
from fastsite.hosting import Source
from fastsite.messages import Binary, GetMember, Invoke, InvokeMember, Message, SetMember, Unary

from .errors import undefined_property
from .objects import LoxClass, as_superclass
from .scanner import Token

NIL = E.constant(None)


def is_true(value: E.Node) -> E.Node:
    """Only nil and false are false, which is too simple to need a message."""
    if value.type is fs.boolean:
        return value
    if isinstance(value, E.Constant):
        return E.constant(value.value is not None and value.value is not False, fs.boolean)
    return with_value(value, lambda it: E.and_also(E.is_not(it, False), E.is_not(it, None)))


def with_value(value: E.Node, use: Callable[[E.Node], E.Node]) -> E.Node:
    """A node runs once for each place where it appears, so a value that is used twice goes in a temporary."""
    if isinstance(value, E.Variable):
        return use(value)
    temporary = E.variable(".value")
    return E.block(E.assign(temporary, value), use(temporary), variables=[temporary])


class Trees:
    def __init__(self, source: Source, language: fs.Language, print_value: Callable[[object], None]) -> None:
        self.source, self.language, self.print_value = source, language, print_value

    def at(self, token: Token, tree: E.Node) -> E.Node:
        """Errors in the tree are reported at the token."""
        return E.at(self.source.span(token.start, token.end), tree)

    def send(self, token: Token, message: Message, *operands: E.Node) -> E.Node:
        """A call site. It asks the language what to do the first time that it meets each kind of operand."""
        return self.at(token, E.dynamic(self.language.binder(message), *operands))

    # Variables

    def define(self, variable: E.Node, value: E.Node) -> E.Node:
        return E.block(E.assign(variable, value), E.empty())

    def read(self, name: Token, variable: E.Node) -> E.Node:
        return self.at(name, variable) if isinstance(variable, E.Global) else variable

    def assign(self, name: Token, variable: E.Node, value: E.Node, surely_exists: bool) -> E.Node:
        if surely_exists:
            return self.at(name, E.assign(variable, value))
        # An assignment does not create a global. Reading it first raises the error for one that is missing.
        return self.at(name, with_value(value, lambda it: E.block(variable, E.assign(variable, it))))

    # Operators

    def unary(self, operator: Token, operand: E.Node) -> E.Node:
        if operator.text == "!":
            return E.not_(is_true(operand))
        if isinstance(operand, E.Constant) and type(operand.value) is float:
            return E.constant(-operand.value)
        return self.send(operator, Unary("-"), operand)

    def binary(self, left: E.Node, operator: Token, right: E.Node) -> E.Node:
        op = operator.text
        if op in ("and", "or"):
            return self.logical(left, op, right)
        if op in ("==", "!=") and isinstance(right, E.Constant) and right.value is None and left.type is object:
            return E.is_(left, NIL) if op == "==" else E.is_not(left, NIL)
        result = self.send(operator, Binary(op), left, right)
        # A comparison has the static type boolean, so a branch on it needs no test for nil.
        return result if op in ("+", "-", "*", "/") else E.truth(result)

    def logical(self, left: E.Node, op: str, right: E.Node) -> E.Node:
        if left.type is right.type is fs.boolean:
            return E.and_also(left, right) if op == "and" else E.or_else(left, right)
        if op == "and":
            return with_value(left, lambda it: E.condition(is_true(it), right, it, object))
        return with_value(left, lambda it: E.condition(is_true(it), it, right, object))

    def print_(self, keyword: Token, value: E.Node) -> E.Node:
        return self.at(keyword, E.call(self.print_value, value))

    # Functions

    def function(self, name: Token, parameters: Sequence[E.Variable], body: E.Node) -> E.Node:
        return self.at(name, E.lambda_(parameters, body, name=name.text))

    def call(self, first: Token, callee: E.Node, arguments: Sequence[E.Node], paren: Token) -> E.Node:
        return self.send(self.call_site(first, paren), Invoke(), callee, *arguments)

    def call_site(self, first: Token, paren: Token) -> Token:
        """The book reports a call at the line of its closing parenthesis."""
        is_one_line = self.source.position(first.start)[0] == self.source.position(paren.start)[0]
        return paren._replace(start=first.start) if is_one_line else paren

    # Classes

    def get_property(self, target: E.Node, name: Token) -> E.Node:
        return self.send(name, GetMember(name.text), target)

    def set_property(self, target: E.Node, name: Token, value: E.Node) -> E.Node:
        return self.send(name, SetMember(name.text), target, value)

    def call_method(self, target: E.Node, name: Token, arguments: Sequence[E.Node], paren: Token) -> E.Node:
        """One message, so that no bound method is made."""
        return self.send(self.call_site(name, paren), InvokeMember(name.text), target, *arguments)

    def superclass(self, name: Token, variable: E.Node) -> E.Node:
        return self.at(name, E.call(as_superclass, variable))

    def class_(
        self,
        name: Token,
        superclass: E.Node | None,
        inherited: Mapping[str, E.Variable],
        methods: Sequence[tuple[str, E.Node]],
    ) -> E.Node:
        """`inherited` has a variable for each `super.method` in the methods, which close over it."""
        parent = E.variable(".superclass")
        find = E.member(E.member(parent, "methods"), "get")
        tree = E.block(
            E.assign(parent, NIL if superclass is None else superclass),
            *[E.assign(variable, E.call(find, method)) for method, variable in inherited.items()],
            E.call(LoxClass, name.text, parent, E.dict_(*methods)),
            variables=[parent, *inherited.values()],
        )
        return self.at(name, tree)

    def inherited_method(self, name: Token, variable: E.Node) -> E.Node:
        return self.at(name, E.coalesce(variable, E.throw(E.call(undefined_property, name.text))))

    def bound_method(self, method: E.Node, this: E.Node) -> E.Node:
        return E.call(MethodType, method, this)
