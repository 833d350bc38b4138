"""Formula: a small language in the style of a spreadsheet. The tutorial in fastsite's manual explains each part."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import fastsite as fs
from fastsite import expr as E
from fastsite.hosting import Engine, Source
from fastsite.messages import Binary, GetMember, Invoke, InvokeMember, Message, Unary


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


class Formula(fs.Language):
    def binary(self, request: fs.Request, left: fs.MetaObject, right: fs.MetaObject) -> Any:
        op, a, b = request.message.op, left.expression, right.expression
        if op == "&":  # joins any two values as text
            return E.add(E.call(as_text, a), E.call(as_text, b))
        if op in ("==", "!=") and left.type is str and right.type is str:
            equal = E.eq(E.call(str.casefold, a), E.call(str.casefold, b))
            return equal if op == "==" else E.not_(equal)
        if op in ("+", "-", "*", "/") and type(None) in (left.type, right.type):  # a blank counts as zero
            return request.ask(request.message, *[0 if each.type is type(None) else each for each in (left, right)])
        return super().binary(request, left, right)

    def undefined_global(self, name: str) -> BaseException:
        return NameError(f"#NAME? {name}")


def add_members(language: fs.Language) -> None:
    for cls in str, list, tuple:
        language.extend(cls, "Size", property(len))
    for cls in list, tuple:
        language.extend(cls, "Sum", property(sum))
        language.extend(cls, "Where", lambda items, test: [item for item in items if test(item)])
        language.extend(cls, "Select", lambda items, change: [change(item) for item in items])
    for cls in int, float, Decimal:
        language.extend(cls, "Round", lambda number, digits=None: round(number, digits))
    language.extend(str, "Left", lambda text, count: text[:count])


TOKEN = re.compile(r"""'.*|"(?:[^"\n]|"")*"|[0-9]+(?:\.[0-9]+)?|[^\W\d]\w*|:=|->|<>|<=|>=|\S""")
CONSTANTS = {"true": True, "false": False, "blank": None}
# How tightly each operator binds, and the message that it sends.
OPERATORS = {
    **{"or": (1, ""), "and": (2, ""), "=": (3, "=="), "<>": (3, "!=")},
    **{op: (3, op) for op in ("<", "<=", ">", ">=")},
    **{"&": (4, "&"), "+": (5, "+"), "-": (5, "-"), "*": (6, "*"), "/": (6, "/"), "^": (7, "**")},
}


class Parser:
    def __init__(self, source: Source, language: fs.Language) -> None:
        self.source, self.language = source, language
        found = [(match[0], *match.span()) for match in TOKEN.finditer(source.text) if match[0][0] != "'"]
        self.tokens = [("", len(source.text), len(source.text)), *reversed(found)]  # a stack, over the end
        self.parameters: dict[str, E.Variable] = {}

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[max(len(self.tokens) - 1 - ahead, 0)][0].casefold()

    def accept(self, text: str) -> bool:
        return self.peek() == text and bool(self.tokens.pop())

    def take(self, wanted: str, fits: Callable[[str], object]) -> tuple[str, E.Span]:
        text, start, end = self.tokens[-1]
        if not fits(text):
            raise self.source.error(f"expected {wanted}", start, end)
        self.tokens.pop()
        return text, self.source.span(start, end)

    def send(self, span: E.Span, message: Message, *operands: object) -> E.Node:
        return E.at(span, E.dynamic(self.language.binder(message), *operands))

    def program(self) -> E.Node:
        """Definitions, and then perhaps a formula, which gives the value."""
        body = []
        while self.peek(1) == ":=":
            name, _ = self.take("a name", str.isidentifier)
            self.tokens.pop()
            body += [E.assign(E.global_(name), self.formula()), E.empty()]
            self.accept(";")
        if self.peek():
            body.append(self.formula())
        self.take("an operator", lambda text: not text)
        return E.block(*body)

    def formula(self, weakest: int = 1) -> E.Node:
        tree = self.operand()
        while self.peek() in OPERATORS and OPERATORS[self.peek()][0] >= weakest:
            text, span = self.take("an operator", bool)
            strength, op = OPERATORS[text.casefold()]
            right = self.formula(strength + 1)
            if op:
                tree = self.send(span, Binary(op), tree, right)
            else:  # These two skip their right side, so they are not messages.
                tree = (E.or_else if text.casefold() == "or" else E.and_also)(E.truth(tree), E.truth(right))
        return tree

    def operand(self) -> E.Node:
        tree = self.primary()
        while self.peek() in (".", "(", "%"):
            text, span = self.take("an operator", bool)
            if text == "%":
                tree = self.send(span, Binary("/"), tree, 100)
            elif text == "(":
                tree = self.send(span, Invoke(), tree, *self.arguments())
            else:
                name, span = self.take("the name of a member", str.isidentifier)
                if self.accept("("):
                    tree = self.send(span, InvokeMember(name, ignore_case=True), tree, *self.arguments())
                else:
                    tree = self.send(span, GetMember(name, ignore_case=True), tree)
        return tree

    def arguments(self) -> list[E.Node]:
        found = [] if self.peek() == ")" else [self.formula()]
        while self.accept(","):
            found.append(self.formula())
        self.take("',' or ')'", ")".__eq__)
        return found

    def primary(self) -> E.Node:
        text, span = self.take("a value", re.compile(r'[-(0-9]|".|[^\W\d]').match)
        word = text.casefold()
        if word == "-":
            return self.send(span, Unary("-"), self.operand())
        if word == "(":
            tree = self.formula()
            self.take("')'", ")".__eq__)
            return tree
        if word[0] == '"':
            return E.constant(text[1:-1].replace('""', '"'))
        if word[0].isdecimal():
            return E.constant(float(text) if "." in text else int(Decimal(text)))
        if word in CONSTANTS:
            return E.constant(CONSTANTS[word])
        if word == "if" and self.accept("("):
            end = self.tokens[-1][1]
            if len(parts := self.arguments()) != 3:
                raise self.source.error("IF takes a test and two values", end)
            return E.at(span, E.condition(parts[0], parts[1], parts[2], object))
        if self.accept("->"):  # A function. It closes over the parameters around it with no more said.
            outer, parameter = self.parameters, E.variable(word)
            self.parameters = outer | {word: parameter}
            tree, self.parameters = E.lambda_([parameter], self.formula()), outer
            return E.at(span, tree)
        return self.parameters[word] if word in self.parameters else E.at(span, E.global_(text))


class FormulaEngine(Engine):
    name = "formula"
    extensions = (".formula",)
    ignore_case = prints_result = True
    keywords = ("and", "or", "if", *CONSTANTS)
    comment_pattern, string_pattern = r"'.*", r'"(?:[^"\n]|"")*"'

    def create_language(self, private_members: bool) -> Formula:
        language = Formula(private_members=private_members)
        add_members(language)
        return language

    def translate(self, source: Source) -> E.Node:
        return Parser(source, self.language).program()

    def builtins(self) -> dict[str, Any]:
        return {"Abs": abs, "Min": min, "Max": max, "List": lambda *items: list(items)}

    def format_value(self, value: object) -> str:
        return as_text(value)
