"""Members, as Python has them.

The answer is nearly always the plain operation, which needs no guard on the member: its primitive finds where the
member is kept, and notices when that changes. The class is searched only if something else waits for a miss.
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType, MethodDescriptorType
from typing import Any

from .. import expr as E
from .._fastsite import Function, Guard, class_lookup, reports_own_class
from .attempts import DECLINED, attempt, unless
from .extensions import NO_EXTENSION, call_of_extension, value_of_extension
from .metaobject import MetaObject
from .names import ambiguity, matches_of
from .request import Request

_ABSENT: Any = object()
_METHODS = (FunctionType, MethodDescriptorType, Function)


def handles_a_miss(request: Request) -> bool:
    """Whether anything but Python's own error should follow, extension members aside."""
    return request.suggestion is not None or request.language._overrides("error")


def get_member(request: Request, target: MetaObject) -> E.Node:
    return _read(request, target, lambda member: member, value_of_extension)


def invoke_member(request: Request, target: MetaObject, args: tuple[MetaObject, ...]) -> E.Node:
    arguments = tuple([arg.argument for arg in args])
    return _read(
        request,
        target,
        lambda member: E.Call(member, arguments),
        lambda extension, instance: call_of_extension(extension, instance, *arguments),
    )


def _read(
    request: Request,
    target: MetaObject,
    use: Callable[[E.Node], E.Node],
    use_extension: Callable[[Any, E.Node], E.Node],
) -> E.Node:
    owner, name = target.expression, request.message.name
    extension = _find_extension(request, target)
    is_hidden = _is_hidden(request)
    if extension is NO_EXTENSION and not is_hidden and not handles_a_miss(request):
        if request.message.ignore_case:
            return use(E.call(getattr, owner, _spelling(request, target)))
        return use(E.Member(owner, name))
    otherwise = _without_own_member(request, extension, lambda: use_extension(extension, owner))
    if is_hidden:
        return otherwise
    if not request.message.ignore_case and not request.unstable:
        if type(class_lookup(target.type, name)) in _METHODS and type(target.class_member(name)) in _METHODS:
            return use(E.Member(owner, name))
        if _surely_lacks(target, name):
            return otherwise
    return unless(DECLINED, E.call(getattr, owner, _spelling(request, target), DECLINED), otherwise, use)


def set_member(request: Request, target: MetaObject, value: MetaObject) -> E.Node:
    owner, new = target.expression, value.expression
    return _write(
        request,
        target,
        E.Assign(E.Member(owner, request.message.name), new),
        lambda name: E.call(setattr, owner, name, new),
        "__set__",
        lambda setter: E.call(setter, owner, new),
    )


def delete_member(request: Request, target: MetaObject) -> E.Node:
    owner = target.expression
    return _write(
        request,
        target,
        E.Delete(E.Member(owner, request.message.name)),
        lambda name: E.call(delattr, owner, name),
        "__delete__",
        lambda deleter: E.call(deleter, owner),
    )


def _write(
    request: Request,
    target: MetaObject,
    plain: E.Node,
    by_name: Callable[[E.Node], E.Node],
    method: str,
    use_extension: Callable[[Any], E.Node],
) -> E.Node:
    extension = _find_extension(request, target)
    if not isinstance(extension, _Ambiguous) and class_lookup(type(extension), method) is None:
        extension = NO_EXTENSION
    is_hidden = _is_hidden(request)
    if extension is NO_EXTENSION and not is_hidden and not handles_a_miss(request):
        return by_name(_spelling(request, target)) if request.message.ignore_case else plain
    otherwise = _without_own_member(request, extension, lambda: use_extension(getattr(extension, method)))
    if is_hidden:
        return otherwise
    name = E.variable(".name")
    own = by_name(name) if request.message.ignore_case else plain
    if extension is NO_EXTENSION:
        tree = attempt(own, AttributeError, otherwise)
    else:
        # Most objects would take the write as a new attribute, which would then hide the extension.
        tree = E.condition(E.call(_has_member, target.expression, name), E.convert(own, object), otherwise, object)
    return E.block(E.assign(name, _spelling(request, target)), tree, variables=[name])


def _has_member(instance: object, name: str) -> bool:
    return class_lookup(type(instance), name, _ABSENT) is not _ABSENT or hasattr(instance, name)


def _is_hidden(request: Request) -> bool:
    return request._python_declines or (request.message.name.startswith("_") and not request.language.private_members)


def _surely_lacks(target: MetaObject, name: str) -> bool:
    cls = target.type
    if cls.__dictoffset__ or class_lookup(cls, name, _ABSENT) is not _ABSENT:
        return False
    target.guard_type(name, "__getattribute__", "__class__")
    is_absent = class_lookup(cls, name, _ABSENT) is _ABSENT and target.class_member("__getattr__") is None
    return is_absent and reports_own_class(cls)


class _Ambiguous(tuple[str, ...]):
    """The names of the extension members that match, where several do."""


def _find_extension(request: Request, target: MetaObject) -> Any:
    extensions, name = request.language._extensions, request.message.name
    if not extensions.names:
        return NO_EXTENSION
    if request.message.ignore_case and (matches := matches_of(name, extensions.names_for(target.type))):
        return _Ambiguous(matches) if len(matches) > 1 else extensions.find(target.type, matches[0])
    return extensions.find(target.type, name)


def _without_own_member(request: Request, extension: Any, use_extension: Callable[[], E.Node]) -> E.Node:
    if isinstance(extension, _Ambiguous):
        return E.throw(E.call(ambiguity, request.message.name, tuple(extension)))
    return request.fail() if extension is NO_EXTENSION else use_extension()


def _spelling(request: Request, target: MetaObject) -> E.Node:
    """The name as the target spells it; or as the message does, if nothing matches."""
    name, cls = request.message.name, target.type
    if not request.message.ignore_case:
        return E.constant(name)
    # A class that has no version tag could keep no rule that depends on all its names.
    if request.unstable or class_lookup(cls, "__dir__") is not vars(object)["__dir__"] or not reports_own_class(cls):
        return E.call(_spelled_by_dir, target.expression, name)
    if target.position is not None:
        request.require(Guard.exact_type(target.position, cls))
    in_class = matches_of(name, [each for base in cls.__mro__ for each in list(vars(base))])
    if in_class == [name] or (len(in_class) < 2 and not cls.__dictoffset__ and not hasattr(cls, "__getattr__")):
        return E.constant(in_class[0] if in_class else name)
    return E.call(_spelled_by_instance, target.expression, name, tuple(in_class))


def _spelled_by_dir(instance: object, name: str) -> str:
    return _choose(instance, name, matches_of(name, dir(instance)))


def _spelled_by_instance(instance: object, name: str, in_class: tuple[str, ...]) -> str:
    own = instance.__dict__ if type(instance).__dictoffset__ else ()
    return name if name in own else _choose(instance, name, matches_of(name, (*in_class, *own)))


def _choose(instance: object, name: str, matches: list[str]) -> str:
    if not matches or matches == [name]:
        return name
    # An exact match wins even if nothing lists it: `__getattr__` may give one, or a class's metaclass.
    cls = type(instance)
    if (class_lookup(cls, "__getattr__") is not None or not reports_own_class(cls)) and hasattr(instance, name):
        return name
    if len(matches) > 1:
        raise ambiguity(name, matches)
    return matches[0]
