"""Languages. One that overrides nothing has Python's semantics."""

from __future__ import annotations

import os
from _thread import RLock
from collections.abc import Callable
from typing import Any, TypeVar, overload
from weakref import WeakValueDictionary

from .. import messages as M
from .._fastsite import CallSite, class_lookup, retire_version_tags
from ..compiler import Errors
from . import python_calls, python_members, python_operators
from .binder import MessageBinder
from .extensions import Extensions, concerns
from .metaobject import MetaObject, get_and_invoke, meta_object_of, positional_parameter
from .request import Answer, Request
from .wording import python_error

_Member = TypeVar("_Member")
# For the binders and the extensions of every language.
_lock = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock._at_fork_reinit)  # type: ignore[attr-defined]


class Language(Errors):
    """What the twelve messages mean to the code of one language. Override those where it differs from Python."""

    name = "language"
    private_members = False
    """Whether its code can reach the members of Python objects whose names start with an underscore."""
    checking = False
    """Whether its sites bind again on every hit, and report a guard that is too weak."""
    _binders: WeakValueDictionary[M.Message, MessageBinder]
    _extensions: Extensions

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # Here, so that a subclass's __init__ need not call this one's.
        language = super().__new__(cls)
        language._binders, language._extensions = WeakValueDictionary(), Extensions()
        if cls.name == Language.name:
            language.name = cls.__name__
        if os.environ.get("FASTSITE_CHECK", "0") not in ("", "0"):
            language.checking = True
        return language

    def __init__(
        self, name: str | None = None, *, private_members: bool | None = None, checking: bool | None = None
    ) -> None:
        for option, value in {"name": name, "private_members": private_members, "checking": checking}.items():
            if value is not None:
                setattr(self, option, value)

    def __repr__(self) -> str:
        return f"<language {self.name}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_binders"}

    def __reduce_ex__(self, protocol: Any) -> Any:
        return "python" if self is python else super().__reduce_ex__(max(protocol, 2))

    def binder(self, message: M.Message) -> MessageBinder:
        """Equal messages share a binder, and so their rules, for as long as anything uses it."""
        if not isinstance(message, M.Message):
            raise TypeError(f"{message!r} is not one of the messages in fastsite.messages")
        if (binder := self._binders.get(message)) is None:
            with _lock:
                binder = self._binders.setdefault(message, MessageBinder(self, message))
                if self._extensions.concern(message):
                    binder.trusts_shortcut = False
        return binder

    def site(self, message: M.Message) -> CallSite:
        """A new site that sends the message. Its arguments are the operands."""
        return CallSite(self.binder(message))

    @overload
    def extend(self, cls: type, name: str | None = None) -> Callable[[_Member], _Member]: ...
    @overload
    def extend(self, cls: type, name: str, member: _Member) -> _Member: ...
    def extend(self, cls: type, name: str | None = None, *member: Any) -> Any:  # type: ignore[misc]
        """Give instances of `cls` a member in this language alone, where they have no answer of their own.

        Without the member, this is a decorator. A special method, such as `__sub__`, adds its operator.
        """
        if not isinstance(cls, type):
            raise TypeError(f"extend() needs the class to be extended, not {cls!r}")
        if not member:
            return lambda member: self.extend(cls, _name_of(member) if name is None else name, member)
        if not isinstance(name, str) or len(member) > 1:
            raise TypeError("extend() takes a class, a name and one member")
        with _lock:
            self._extensions.add(cls, name, member[0])
            binders = list(self._binders.values())
            for binder in binders:
                if concerns(name, binder.message):
                    binder.trusts_shortcut = False
        if class_lookup(type(member[0]), "__set__") is not None:
            retire_version_tags(cls)  # A warm instruction would go on adding an attribute of this name.
        # Any rule may have asked another message on its way.
        for binder in binders:
            binder.cache_clear()
        return member[0]

    def members(self, value: object) -> list[str]:
        """The names of the members that this language sees on `value`, for completion."""
        names = [name for name in dir(value) if self.private_members or not name.startswith("_")]
        if (meta := meta_object_of(value, positional_parameter(0))) is not None:
            names += meta.members()
        return sorted({*names, *self._extensions.names_for(type(value))})

    def error(self, message: Any, *operands: Any) -> BaseException:
        """The error for a message that nobody answers. It is called at each failure, with the positional operands."""
        return python_error(message, operands)

    # The twelve messages. Each returns a node, or a meta-object if it has more to guard.

    def get_member(self, request: Request, target: MetaObject) -> Answer:
        return python_members.get_member(request, target)

    def set_member(self, request: Request, target: MetaObject, value: MetaObject) -> Answer:
        return python_members.set_member(request, target, value)

    def delete_member(self, request: Request, target: MetaObject) -> Answer:
        return python_members.delete_member(request, target)

    def invoke_member(self, request: Request, target: MetaObject, *args: MetaObject) -> Answer:
        if request.suggestion is None and self._overrides("get_member", "invoke"):
            return get_and_invoke(request, target, args)
        return python_members.invoke_member(request, target, args)

    def get_index(self, request: Request, target: MetaObject, *indexes: MetaObject) -> Answer:
        return python_operators.get_index(request, target, indexes)

    def set_index(self, request: Request, target: MetaObject, *indexes_and_value: MetaObject) -> Answer:
        return python_operators.set_index(request, target, indexes_and_value[:-1], indexes_and_value[-1])

    def delete_index(self, request: Request, target: MetaObject, *indexes: MetaObject) -> Answer:
        return python_operators.delete_index(request, target, indexes)

    def invoke(self, request: Request, target: MetaObject, *args: MetaObject) -> Answer:
        return python_calls.invoke(request, target, args)

    def create(self, request: Request, target: MetaObject, *args: MetaObject) -> Answer:
        return python_calls.create(request, target, args)

    def unary(self, request: Request, operand: MetaObject) -> Answer:
        return python_operators.unary(request, operand)

    def binary(self, request: Request, left: MetaObject, right: MetaObject) -> Answer:
        return python_operators.binary(request, left, right)

    def convert(self, request: Request, operand: MetaObject) -> Answer:
        return python_calls.convert(request, operand)

    def _overrides(self, *methods: str) -> bool:
        cls = type(self)
        return cls is not Language and any(getattr(cls, name) is not getattr(Language, name) for name in methods)

    def _is_pythonic(self, message: M.Message) -> bool:
        """Whether the message means just what it does in Python, extension members aside."""
        if isinstance(message, M.MemberMessage) and message.name.startswith("_") and not self.private_members:
            return False
        parts = ("get_member", "invoke") if isinstance(message, M.InvokeMember) else ()
        return not self._overrides(message.method, "error", *parts)


def _name_of(member: Any) -> str:
    name = getattr(member.fget if isinstance(member, property) else member, "__name__", None)
    if not isinstance(name, str):
        raise TypeError(f"{member!r} has no name of its own: write extend(cls, name, member)")
    return name


python = Language("python", private_members=True)
