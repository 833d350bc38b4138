"""Languages, and the binder that each has for a message."""

from __future__ import annotations

from typing import Any
from weakref import WeakValueDictionary

from .. import expr as E
from .._fastsite import Binder, Call, CallSite, Guard, Rule
from ..compiler import compile
from ..messages import Message
from .python_forms import plain_form


class MessageBinder(Binder):
    def __init__(self, language: Language, message: Message) -> None:
        self.language, self.message = language, message

    def shortcut(self, *operands: Any) -> E.Node | None:
        return plain_form(self.message, *operands) if operands and isinstance(operands[0], E.Node) else None

    def bind(self, call: Call) -> Rule:
        positional = [E.parameter(f"arg{i}", kind="positional_only") for i in range(len(call.args))]
        named = [E.parameter(name, kind="keyword_only") for name in call.kwargs]
        body = self.shortcut(*positional, *[E.keyword(each.name, each) for each in named])
        if body is None:
            raise NotImplementedError(f"no rule for {self.message}")
        return Rule(Guard(), compile(E.lambda_([*positional, *named], body)))


class Language:
    def __init__(self) -> None:
        self._binders: WeakValueDictionary[Message, MessageBinder] = WeakValueDictionary()

    def binder(self, message: Message) -> MessageBinder:
        return self._binders.get(message) or self._binders.setdefault(message, MessageBinder(self, message))

    def site(self, message: Message) -> CallSite:
        return CallSite(self.binder(message))


python = Language()
