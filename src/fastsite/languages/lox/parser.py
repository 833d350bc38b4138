"""The grammar, by recursive descent. Each rule returns the tree of what it has read."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TypeVar

from fastsite import expr as E

from .errors import Faults
from .resolver import FunctionKind, Resolver
from .scanner import Token, complaint_about, scan
from .trees import NIL, Trees, is_true

MOST_ARGUMENTS = 255
# A level takes at most four Python frames, so this fits in the default recursion limit.
MOST_NESTING = 200

ASSIGNMENT, OR, AND, EQUALITY, COMPARISON, TERM, FACTOR, UNARY = range(8)
PRECEDENCE = {
    **{"or": OR, "and": AND, "==": EQUALITY, "!=": EQUALITY},
    **{"<": COMPARISON, "<=": COMPARISON, ">": COMPARISON, ">=": COMPARISON},
    **{"+": TERM, "-": TERM, "*": FACTOR, "/": FACTOR},
}
LITERALS = {"true": True, "false": False, "nil": None}
STATEMENT_STARTS = {"class", "fun", "var", "for", "if", "while", "print", "return"}
_Item = TypeVar("_Item")


class Panic(Exception):
    """Gives up on a declaration, whose fault has been noted."""


class Parser:
    def __init__(self, trees: Trees) -> None:
        self.trees, self.source = trees, trees.source
        self.faults = Faults(self.source)
        self.resolver = Resolver(Faults(self.source))
        self.tokens: list[Token] = []
        for token in scan(self.source.text):
            if token.kind == "error":
                self.faults.add(token, complaint_about(token))
            elif token.kind != "comment":
                self.tokens.append(token)
        self.tokens.append(Token("end", "", len(self.source.text), len(self.source.text)))
        self.position = self.depth = 0

    def program(self) -> E.Node:
        """The whole source. Its value is that of its last statement, if that is an expression."""
        body = []
        while self.next.kind != "end":
            body.append(self.declaration())
        # As in the book, the resolver's faults count only in a program whose syntax is right.
        self.faults.check()
        self.resolver.faults.check()
        return E.block(*body)

    # Declarations

    def declaration(self) -> E.Node:
        depth = self.depth
        try:
            if self.match("class"):
                return self.class_declaration()
            if self.match("fun"):
                name = self.name("Expect function name.")
                return self.trees.define(self.resolver.declare(name), self.function(name, "function"))
            return self.var_declaration() if self.match("var") else self.statement()
        except Panic:
            self.depth = depth
            self.skip_to_next_statement()
            return E.empty()

    def class_declaration(self) -> E.Node:
        name = self.name("Expect class name.")
        variable, superclass = self.resolver.declare(name), None
        if self.match("<"):
            parent = self.name("Expect superclass name.")
            self.resolver.check_superclass(name, parent)
            superclass = self.trees.superclass(parent, self.resolver.read(parent))
        self.expect("{", "Expect '{' before class body.")
        methods = []
        with self.resolver.class_body(superclass is not None) as inherited:
            while self.next.text != "}" and self.next.kind != "end":
                method = self.name("Expect method name.")
                methods.append(
                    (method.text, self.function(method, "initializer" if method.text == "init" else "method"))
                )
        self.expect("}", "Expect '}' after class body.")
        return self.trees.define(variable, self.trees.class_(name, superclass, inherited, methods))

    def function(self, name: Token, kind: FunctionKind) -> E.Node:
        noun = "function" if kind == "function" else "method"
        self.expect("(", f"Expect '(' after {noun} name.")
        self.descend()
        with self.resolver.function(kind) as scope:
            self.list_of("parameters", lambda: self.resolver.declare(self.name("Expect parameter name.")))
            count = len(scope)
            self.expect("{", f"Expect '{{' before {noun} body.")
            body = [*self.rest_of_block(), self.resolver.default_result()]
        self.depth -= 1
        variables = list(scope.values())
        return self.trees.function(name, variables[:count], E.block(*body, variables=variables[count:]))

    def var_declaration(self) -> E.Node:
        variable = self.resolver.declare(self.name("Expect variable name."))
        with self.resolver.initializer(variable):
            value = self.expression() if self.match("=") else NIL
        self.expect(";", "Expect ';' after variable declaration.")
        return self.trees.define(variable, value)

    # Statements

    def statement(self) -> E.Node:
        self.descend()
        rule = STATEMENTS.get(self.next.text)
        tree = rule(self, self.advance()) if rule else self.expression_statement()
        self.depth -= 1
        return tree

    def block(self, brace: Token) -> E.Node:
        with self.resolver.scope() as scope:
            return E.block(*self.rest_of_block(), E.empty(), variables=scope.values())

    def rest_of_block(self) -> list[E.Node]:
        body = []
        while self.next.text != "}" and self.next.kind != "end":
            body.append(self.declaration())
        self.expect("}", "Expect '}' after block.")
        return body

    def if_statement(self, keyword: Token) -> E.Node:
        # A chain of `else if` is read in a loop, so that it does not count as nesting.
        branches = []
        tree: E.Node | None = None
        while tree is None:
            self.expect("(", "Expect '(' after 'if'.")
            branches.append((is_true(self.expression_before(")", "if condition")), self.statement()))
            if not self.match("else"):
                tree = E.empty()
            elif not self.match("if"):
                tree = self.statement()
        for test, then in reversed(branches):
            tree = E.if_(test, then, tree)
        return self.trees.at(keyword, tree)

    def while_statement(self, keyword: Token) -> E.Node:
        self.expect("(", "Expect '(' after 'while'.")
        return self.trees.at(keyword, E.while_(is_true(self.expression_before(")", "condition")), self.statement()))

    def for_statement(self, keyword: Token) -> E.Node:
        self.expect("(", "Expect '(' after 'for'.")
        with self.resolver.scope() as scope:
            start = (
                NIL if self.match(";") else self.var_declaration() if self.match("var") else self.expression_statement()
            )
            test = E.constant(True) if self.match(";") else self.expression_before(";", "loop condition")
            step = NIL if self.match(")") else self.expression_before(")", "for clauses")
            loop = E.while_(is_true(test), E.block(self.statement(), step))
        return self.trees.at(keyword, E.block(start, loop, variables=scope.values()))

    def print_statement(self, keyword: Token) -> E.Node:
        return self.trees.print_(keyword, self.expression_before(";", "value"))

    def return_statement(self, keyword: Token) -> E.Node:
        has_value = not self.match(";")
        self.resolver.check_return(keyword, has_value)
        value = self.expression_before(";", "return value") if has_value else self.resolver.default_result()
        return self.trees.at(keyword, E.return_(value))

    def expression_statement(self) -> E.Node:
        tree = self.expression()
        if not (self.source.interactive and self.next.kind == "end"):
            self.expect(";", "Expect ';' after expression.")
        return tree

    # Expressions

    def expression_before(self, closer: str, what: str) -> E.Node:
        tree = self.expression()
        self.expect(closer, f"Expect '{closer}' after {what}.")
        return tree

    def expression(self, weakest: int = ASSIGNMENT) -> E.Node:
        """An expression with no operator that binds more weakly than this."""
        self.descend()
        if operator := self.match("!") or self.match("-"):
            tree = self.trees.unary(operator, self.expression(UNARY))
        else:
            tree = self.calls_and_properties(can_assign=weakest == ASSIGNMENT)
        while (precedence := PRECEDENCE.get(self.next.text, -1)) >= weakest:
            tree = self.trees.binary(tree, self.advance(), self.expression(precedence + 1))
        if weakest == ASSIGNMENT and (equals := self.match("=")):
            self.expression()
            self.faults.add(equals, "Invalid assignment target.")
        self.depth -= 1
        return tree

    def calls_and_properties(self, can_assign: bool) -> E.Node:
        first = self.next
        tree = self.primary(can_assign)
        while True:
            if self.match("("):
                tree = self.trees.call(first, tree, *self.list_of("arguments", self.expression))
            elif self.match("."):
                first = self.name("Expect property name after '.'.")
                if can_assign and self.match("="):
                    return self.trees.set_property(tree, first, self.expression())
                if self.match("("):
                    tree = self.trees.call_method(tree, first, *self.list_of("arguments", self.expression))
                else:
                    tree = self.trees.get_property(tree, first)
            else:
                return tree

    def primary(self, can_assign: bool) -> E.Node:
        token = self.next
        if token.kind == "number":
            return E.constant(float(self.advance().text))
        if token.kind == "string":
            return E.constant(sys.intern(self.advance().text[1:-1]))
        if token.text in LITERALS:
            return E.constant(LITERALS[self.advance().text])
        if token.kind == "name":
            return self.variable(self.advance(), can_assign)
        if self.match("this"):
            return self.resolver.this(token)
        if self.match("super"):
            return self.super_(token)
        if self.match("("):
            return self.expression_before(")", "expression")
        raise self.panic("Expect expression.")

    def variable(self, name: Token, can_assign: bool) -> E.Node:
        if not (can_assign and self.match("=")):
            return self.trees.read(name, self.resolver.read(name))
        variable = self.resolver.find(name.text)
        return self.trees.assign(name, variable, self.expression(), self.resolver.surely_exists(variable))

    def super_(self, keyword: Token) -> E.Node:
        self.expect(".", "Expect '.' after 'super'.")
        name = self.name("Expect superclass method name.")
        method = self.trees.inherited_method(name, self.resolver.inherited(keyword, name))
        this = self.resolver.find("this")
        if not self.match("("):
            return self.trees.bound_method(method, this)
        arguments, paren = self.list_of("arguments", self.expression)
        return self.trees.call(name, method, [this, *arguments], paren)

    def list_of(self, what: str, item: Callable[[], _Item]) -> tuple[list[_Item], Token]:
        """Arguments or parameters, and the parenthesis that closes them."""
        items = [] if self.next.text == ")" else [item()]
        while items and self.match(","):
            if len(items) >= MOST_ARGUMENTS:
                self.faults.add(self.next, f"Can't have more than {MOST_ARGUMENTS} {what}.")
            items.append(item())
        return items, self.expect(")", f"Expect ')' after {what}.")

    # Tokens. A string's text has its quotes, so the text alone tells a keyword or an operator.

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def advance(self) -> Token:
        token = self.next
        self.position += token.kind != "end"
        return token

    def match(self, text: str) -> Token | None:
        return self.advance() if self.next.text == text else None

    def expect(self, text: str, message: str) -> Token:
        if self.next.text != text:
            raise self.panic(message)
        return self.advance()

    def name(self, message: str) -> Token:
        if self.next.kind != "name":
            raise self.panic(message)
        return self.advance()

    # Faults

    def panic(self, message: str) -> Panic:
        self.faults.add(self.next, message)
        return Panic()

    def skip_to_next_statement(self) -> None:
        while self.advance().text != ";" and self.next.kind != "end" and self.next.text not in STATEMENT_STARTS:
            pass

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MOST_NESTING:
            # Going on would only report each bracket that closes.
            self.faults.add(self.next, f"Can't nest more than {MOST_NESTING} levels deep.")
            self.faults.check()


STATEMENTS: dict[str, Callable[[Parser, Token], E.Node]] = {
    "{": Parser.block,
    "if": Parser.if_statement,
    "while": Parser.while_statement,
    "for": Parser.for_statement,
    "print": Parser.print_statement,
    "return": Parser.return_statement,
}
