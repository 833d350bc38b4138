"""Operations on objects, with the meaning that an engine's language gives them."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from .. import messages

if TYPE_CHECKING:
    from .engine import Engine

_MOST_SITES = 1024


class Operations:
    """Each runs as a script does: within the runtime's limits, and with any failure as a `ScriptError`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._site = lru_cache(_MOST_SITES)(engine.language.site)

    def _send(self, message: messages.Message, /, *args: object, **kwargs: object) -> Any:
        return self._engine.run(partial(self._site(message), **kwargs), *args)

    def get_member(self, target: object, name: str) -> Any:
        return self._send(messages.GetMember(name, ignore_case=self._engine.ignore_case), target)

    def set_member(self, target: object, name: str, value: object) -> None:
        self._send(messages.SetMember(name, ignore_case=self._engine.ignore_case), target, value)

    def delete_member(self, target: object, name: str) -> None:
        self._send(messages.DeleteMember(name, ignore_case=self._engine.ignore_case), target)

    def get_index(self, target: object, key: object) -> Any:
        return self._send(messages.GetIndex(), target, key)

    def set_index(self, target: object, key: object, value: object) -> None:
        self._send(messages.SetIndex(), target, key, value)

    def delete_index(self, target: object, key: object) -> None:
        self._send(messages.DeleteIndex(), target, key)

    def call(self, function: object, /, *args: object, **kwargs: object) -> Any:
        return self._send(messages.Invoke(), function, *args, **kwargs)

    def call_member(self, target: object, name: str, /, *args: object, **kwargs: object) -> Any:
        return self._send(messages.InvokeMember(name, ignore_case=self._engine.ignore_case), target, *args, **kwargs)

    def create(self, cls: object, /, *args: object, **kwargs: object) -> Any:
        return self._send(messages.Create(), cls, *args, **kwargs)

    def unary(self, operator: str, operand: object) -> Any:
        return self._send(messages.Unary(operator), operand)

    def binary(self, operator: str, left: object, right: object) -> Any:
        return self._send(messages.Binary(operator), left, right)

    def convert(self, value: object, cls: type, *, explicit: bool = True) -> Any:
        return self._send(messages.Convert(cls, explicit=explicit), value)

    def members(self, target: object) -> list[str]:
        """The names of the members that the language can see."""
        return sorted(self._engine.run(self._engine.language.members, target))
