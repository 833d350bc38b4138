"""The members that one language adds to other people's classes."""

from __future__ import annotations

from types import FunctionType, MethodType
from typing import Any
from weakref import ref

from .. import expr as E
from .._fastsite import Function, class_lookup
from .._pickling import stored
from ..messages import MemberMessage, Message
from .names import is_dunder, matches_of
from .special_methods import special_methods_of

NO_EXTENSION: Any = object()


def concerns(name: str, message: Message) -> bool:
    if isinstance(message, MemberMessage):
        return name == message.name or (message.ignore_case and name.casefold() == message.name.casefold())
    return name in special_methods_of(message)


class Extensions:
    def __init__(self) -> None:
        # By address, since a metaclass may have its own idea of equality. An entry goes with its class.
        self.by_class: dict[int, tuple[ref[type], dict[str, Any]]] = {}
        self.names: frozenset[str] = frozenset()

    def __reduce__(self) -> tuple[Any, ...]:
        entries = [(watch(), members) for watch, members in self.by_class.copy().values()]
        return stored("extensions", Extensions, (), [(cls, members) for cls, members in entries if cls is not None])

    def __setstate__(self, state: list[tuple[type, dict[str, Any]]]) -> None:
        for cls, members in state:
            for name, member in members.items():
                self.add(cls, name, member)

    def add(self, cls: type, name: str, member: object) -> None:
        by_class, key = self.by_class, id(cls)
        if key not in by_class:
            by_class[key] = ref(cls, lambda _: by_class.pop(key, None)), {}
        by_class[key][1][name] = member
        self.names |= {name}

    def concern(self, message: Message) -> bool:
        if isinstance(message, MemberMessage):
            return bool(matches_of(message.name, self.names)) if message.ignore_case else message.name in self.names
        return bool(self.names) and not self.names.isdisjoint(special_methods_of(message))

    def find(self, cls: type, name: str) -> Any:
        """The member for the nearest of the class's ancestors that has one."""
        if name in self.names:
            for base in cls.__mro__:
                if (entry := self.by_class.get(id(base))) is not None and name in entry[1]:
                    return entry[1][name]
        return NO_EXTENSION

    def names_for(self, cls: type) -> list[str]:
        return [name for name in self.names if not is_dunder(name) and self.find(cls, name) is not NO_EXTENSION]


def _get(member: Any, instance: object) -> Any:
    get = class_lookup(type(member), "__get__")
    return member if get is None else get(member, instance, type(instance))


def value_of_extension(member: Any, instance: E.Node) -> E.Node:
    """What reading the member would give, were it in the instance's class."""
    if type(member) in (FunctionType, Function):
        return E.call(MethodType, member, instance)
    if type(member) is property and member.fget is not None:
        return E.call(member.fget, instance)
    return E.call(_get, E.constant(member), instance)


def call_of_extension(member: Any, instance: E.Node, *arguments: Any) -> E.Node:
    if type(member) in (FunctionType, Function):
        return E.call(member, instance, *arguments)
    return E.call(value_of_extension(member, instance), *arguments)
