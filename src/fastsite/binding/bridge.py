"""Special methods that let plain Python use an object which answers messages."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

from .. import expr as E
from .. import messages as M
from .._fastsite import Call, CallSite, Rule, class_lookup
from .attempts import DECLINED, past_helpers
from .binder import MessageBinder
from .language import python
from .metaobject import MetaObject, meta_object_of, positional_parameter
from .names import is_dunder
from .request import Binding, Request
from .special_methods import BINARY_METHODS, CONVERSION_METHODS, OTHER_METHODS, UNARY_METHODS
from .wording import python_error

__guest_helpers__ = True
_Class = TypeVar("_Class", bound=type)
# answer(method, message, self, *others) gives the result, or DECLINED. `method` is that of a meta-object.
Answerer = Callable[..., Any]
_MEMBER_HOOKS: dict[str, Any] = {"__getattr__": M.GetMember, "__setattr__": M.SetMember, "__delattr__": M.DeleteMember}
_MOST_SITES = 4096


@cache
def _special_methods() -> list[tuple[str, str, Any]]:
    """For each: its name, the method of a meta-object that answers it, and its message."""
    rows: list[tuple[str, str, Any]] = [(name, kind.method, kind) for name, kind in _MEMBER_HOOKS.items()]
    rows += [(name, kind.method, kind()) for kind, name in OTHER_METHODS.items()]
    rows += [(name, "unary", M.Unary(op)) for op, name in UNARY_METHODS.items() if op not in ("not", "++", "--")]
    rows += [(name, "convert", M.Convert(cls, explicit=True)) for cls, name in CONVERSION_METHODS.items()]
    for op, (of_left, of_right) in BINARY_METHODS.items():
        rows += [(name, "binary", M.Binary(op)) for name in of_left[:1]]
        if op in M.ARITHMETIC_OPERATORS or op in ("divmod", "in"):
            rows.append((of_right[0], "reflected_binary", M.Binary(op)))
    return rows


def add_special_methods(cls: type, methods: Container[str], answer: Answerer) -> None:
    """Gives the class those special methods that the meta-object's `methods` can answer, unless it has its own."""
    for name, method, message in _special_methods():
        if method in methods and name not in vars(cls):
            function = _special_method(cls, name, partial(answer, method), message)
            function.__name__, function.__qualname__ = name, f"{cls.__qualname__}.{name}"
            setattr(cls, name, function)


def is_only_bridged(cls: type, name: str) -> bool:
    """Whether no class in the ancestry has a special method of this name that was written for it."""
    return all(getattr(vars(base)[name], "__module__", None) == __name__ for base in cls.__mro__ if name in vars(base))


def _special_method(cls: Any, name: str, answer: Answerer, message: Any) -> Callable[..., Any]:
    def for_member(self: object, member: str, /, *value: object) -> Any:
        sent = message(member)
        try:
            result = DECLINED if is_dunder(member) else answer(sent, self, *value)
            return _unanswered(cls, name, sent, self, member, *value) if result is DECLINED else result
        except BaseException as error:
            error.__traceback__ = past_helpers(error)
            raise  # which adds no entry, so the traceback goes from the caller straight to the guest

    def for_others(self: object, /, *args: object, **kwargs: object) -> Any:
        try:
            result = answer(message, self, *args, **kwargs)
            if result is DECLINED:
                return _unanswered(cls, name, message, self, *args, **kwargs)
        except BaseException as error:
            error.__traceback__ = past_helpers(error)
            raise
        return bool(result) if name == "__bool__" else result

    return for_member if name in _MEMBER_HOOKS else for_others


def _dir(self: object) -> list[str]:
    meta = meta_object_of(self, positional_parameter(0))
    return [*object.__dir__(self), *(meta.members() if meta else ())]


def _unanswered(cls: Any, name: str, message: M.Message, self: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What Python would do if the class did not have this special method."""
    if (inherited := getattr(super(cls, self), name, None)) is not None:
        return inherited(*args, **kwargs)
    if name == "__bool__":
        return _length(self) != 0
    if name == "__iter__" and hasattr(type(self), "__getitem__") and _length(self) is not None:
        return _items_by_index(self)
    if name == "__contains__":
        return any(item is args[0] or item == args[0] for item in self)
    if isinstance(message, M.Binary):
        return NotImplemented
    raise python_error(message, (self,))


def _length(sized: Any) -> int | None:
    try:
        return len(sized)
    except TypeError:
        return None


def _items_by_index(sequence: Any) -> Iterator[Any]:
    return (sequence[index] for index in range(len(sequence)))


class _BridgeRequest(Request):
    def _ask_language(self) -> E.Node:
        # Python would only call the special method again.
        return E.constant(DECLINED) if self.suggestion is None else self.suggestion

    def _with_result(self, answer: E.Node) -> E.Node:
        return answer


class _BridgeBinder(MessageBinder):
    """Asks one operand, and gives DECLINED where that falls back."""

    asked = 0

    def bind(self, call: Call) -> Rule:
        return self._rule(call)

    def _general_rule(self, request: Request, binding: Binding) -> None:
        return None

    def _request(self, binding: Binding) -> Request:
        request = _BridgeRequest(binding, python, self.message, tuple(binding.arguments))
        request._unasked = (self.asked,)
        return request


@lru_cache(_MOST_SITES)
def _site(message: M.Message, is_reflected: bool) -> CallSite:
    binder = _BridgeBinder(python, message)
    binder.asked = int(is_reflected)
    return CallSite(binder)


def _ask_meta_object(method: str, message: M.Message, self: object, /, *args: object, **kwargs: object) -> Any:
    if method == "reflected_binary":
        return _site(message, True)(*args, self)
    return _site(message, False)(self, *args, **kwargs)


def bridged(cls: _Class) -> _Class:
    """A decorator for a class with a `__meta_object__`, which lets plain Python code send it messages too."""
    meta = class_lookup(cls, "__meta_object__")
    if meta is None:
        raise TypeError(f"@bridged needs a class with a __meta_object__, and {cls.__qualname__} has none")
    methods = {method for _, method, _ in _special_methods()}
    if isinstance(meta, type):
        methods = {method for method in methods if getattr(meta, method) is not getattr(MetaObject, method)}
    add_special_methods(cls, methods, _ask_meta_object)
    if "get_member" in methods and class_lookup(cls, "__dir__") is object.__dir__:
        cls.__dir__ = _dir  # type: ignore[method-assign, assignment]
    return cls
