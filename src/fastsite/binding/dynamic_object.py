"""The easy way to answer messages: at run time, with ordinary methods."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from .. import expr as E
from .. import messages as M
from .._fastsite import class_lookup
from .attempts import DECLINED, unless
from .bridge import add_special_methods, is_only_bridged
from .metaobject import MetaObject
from .names import ambiguity, is_dunder, matches_of
from .request import Answer, Request
from .wording import python_error

__guest_helpers__ = True
_ABSENT: Any = object()
_DERIVED_OPERATORS = ("not", "not in", "is", "is not")


def _try(method: str, message: Any, self: DynamicObject, /, *args: Any, **kwargs: Any) -> Any:
    """Calls the `try_` method for a message, with that message's fields in front of the other operands."""
    if isinstance(message, M.MemberMessage):
        return _try_member(message, self, args, kwargs)
    answer = getattr(self, f"try_{method}")
    if isinstance(message, M.OperatorMessage):
        return answer(message.op, *args)
    if isinstance(message, M.Convert):
        return answer(message.type, message.explicit)
    if isinstance(message, (M.Invoke, M.Create)):
        return answer(*args[isinstance(message, M.Invoke) and message.receiver :], **kwargs)
    indexes = args[:-1] if method == "set_index" else args
    key = indexes[0] if len(indexes) == 1 else indexes
    return answer(key, *args[len(indexes) :])


def _spelled(instance: object, message: M.MemberMessage) -> str:
    matches = matches_of(message.name, dir(instance)) if message.ignore_case else []
    if len(matches) > 1:
        raise ambiguity(message.name, matches)
    return matches[0] if matches else message.name


def _try_member(message: M.MemberMessage, self: DynamicObject, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name, method = _spelled(self, message), message.method
    is_write = method in ("set_member", "delete_member")
    if is_dunder(name) or (is_write and name.startswith("_")) or _is_ordinary(self, name):
        return NotImplemented
    result = getattr(self, f"try_{method}")(name, *args, **kwargs)
    if result is NotImplemented and method == "invoke_member":
        member = self.try_get_member(name)
        return member if member is NotImplemented else member(*args, **kwargs)
    return result


def _is_ordinary(instance: object, name: str) -> bool:
    cls = type(instance)
    return class_lookup(cls, name, _ABSENT) is not _ABSENT or (bool(cls.__dictoffset__) and name in vars(instance))


def _try_for_python(method: str, message: Any, self: DynamicObject, /, *args: Any, **kwargs: Any) -> Any:
    result = _try(method, message, self, *args, **kwargs)
    if result is not NotImplemented:
        return result
    # Python reads a method before it calls it, so one that only try_invoke_member knows must seem to be there.
    may_be_method = method == "get_member" and _overrides(type(self), "invoke_member")
    if may_be_method and not message.name.startswith("_") and not _is_ordinary(self, message.name):
        return partial(_invoke_member, self, message.name)
    return DECLINED


def _invoke_member(self: DynamicObject, name: str, /, *args: Any, **kwargs: Any) -> Any:
    result = self.try_invoke_member(name, *args, **kwargs)
    if result is NotImplemented:
        raise python_error(M.InvokeMember(name), (self,))
    return result


def _overrides(cls: type, method: str) -> bool:
    return class_lookup(cls, f"try_{method}") is not class_lookup(DynamicObject, f"try_{method}")


class DynamicMetaObject(MetaObject):
    def _answer(self, request: Request, method: str, *others: MetaObject) -> Answer:
        message = request.message
        parts = ("invoke_member", "get_member") if method == "invoke_member" else (method,)
        cls = self.guard_type(*[f"try_{part}" for part in parts])
        if not any(_overrides(cls, part) for part in parts):
            return request.fallback()
        # Where Python's own operation comes to the same methods, asking here as well would call them twice.
        if cls._bridged_methods.issuperset(parts[-1:]) and _reaches_special_method(request, cls):  # type: ignore[attr-defined]
            return request.fallback()
        if isinstance(message, M.OperatorMessage) and message.op in _DERIVED_OPERATORS:
            return request.fallback()
        tried = E.call(_try, method, message, self.expression, *[other.argument for other in others])
        return unless(NotImplemented, tried, self._after_declining(request, method))

    def _after_declining(self, request: Request, method: str) -> E.Node:
        """To Python, a call that is declined looks like one that failed, so the language must be told."""
        hook = {"invoke": "__call__", "invoke_member": "__getattr__"}.get(method)
        if hook is None or not is_only_bridged(self.guard_type(hook), hook):
            return request.fallback()
        if method == "invoke":
            return request._fall_back_past_python()
        is_ordinary = E.call(_is_ordinary, self.expression, E.call(_spelled, self.expression, request.message))
        return E.condition(is_ordinary, request.fallback(), request._fall_back_past_python(), object)


def _reaches_special_method(request: Request, cls: type) -> bool:
    message = request.message
    if not request.language._is_pythonic(message):
        return False
    match message:
        case M.MemberMessage():
            return not message.ignore_case and not (
                message.method == "invoke_member" and _overrides(cls, message.method)
            )
        case M.OperatorMessage(op):
            return op not in ("++", "--")
    return not isinstance(message, (M.Convert, M.Create)) and message != M.Invoke(receiver=True)


_METHODS = (
    *("get_member", "set_member", "delete_member", "invoke_member", "get_index", "set_index", "delete_index"),
    *("invoke", "create", "unary", "binary", "reflected_binary", "convert"),
)


def _answering(method: str) -> Any:
    return lambda self, request, *others: self._answer(request, method, *others)


for _method in _METHODS:
    setattr(DynamicMetaObject, _method, _answering(_method))


class DynamicObject:
    """Override the `try_` methods to answer messages from any language. Each returns NotImplemented to decline.

    The members of the class and of the instance's `__dict__` come first, as they do before `__getattr__`.
    """

    __slots__ = ()
    __module__ = "fastsite"
    __meta_object__ = DynamicMetaObject
    _bridged_methods: frozenset[str] = frozenset()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        methods = {method for method in _METHODS if _overrides(cls, method)}
        if "invoke_member" in methods:
            methods.add("get_member")
        inherited = frozenset().union(*[getattr(base, "_bridged_methods", ()) for base in cls.__bases__])
        add_special_methods(cls, methods - inherited, _try_for_python)
        cls._bridged_methods = inherited | methods

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.dynamic_member_names()]

    def dynamic_member_names(self) -> Iterable[str]:
        """The names that `try_get_member` knows, for `dir` and for messages that ignore case."""
        return ()

    def try_get_member(self, name: str, /) -> Any:
        return NotImplemented

    def try_set_member(self, name: str, value: Any, /) -> Any:
        """A name that starts with an underscore, or that this declines, becomes an ordinary attribute."""
        return NotImplemented

    def try_delete_member(self, name: str, /) -> Any:
        return NotImplemented

    def try_invoke_member(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return NotImplemented

    def try_get_index(self, key: Any, /) -> Any:
        """Several indexes arrive as a tuple."""
        return NotImplemented

    def try_set_index(self, key: Any, value: Any, /) -> Any:
        return NotImplemented

    def try_delete_index(self, key: Any, /) -> Any:
        return NotImplemented

    def try_invoke(self, /, *args: Any, **kwargs: Any) -> Any:
        return NotImplemented

    def try_create(self, /, *args: Any, **kwargs: Any) -> Any:
        return NotImplemented

    def try_unary(self, op: str, /) -> Any:
        return NotImplemented

    def try_binary(self, op: str, right: Any, /) -> Any:
        return NotImplemented

    def try_reflected_binary(self, op: str, left: Any, /) -> Any:
        return NotImplemented

    def try_convert(self, cls: type, explicit: bool, /) -> Any:
        return NotImplemented

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
