"""Classes and instances. Their meta-objects answer messages from any language, and `bridged` adds plain Python.

Lox's other values are Python's own: None, bool, float, str, compiled functions and bound methods.
"""

from __future__ import annotations

from collections.abc import Mapping
from types import MethodType
from typing import Any

import fastsite as fs
from fastsite import expr as E
from fastsite.messages import Invoke

from .errors import LoxError, wrong_count

__guest_helpers__ = True  # Tracebacks leave out this module's frames.

_SPELLINGS = {None: "nil", True: "true", False: "false", "nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class InstanceMeta(fs.MetaObject):
    """Each method runs once for each shape that a site meets. The tree that it returns runs from then on."""

    def method(self, request: fs.Request) -> Any:
        # Each class has its own family of shapes and never changes, so the guard on the shape settles the method.
        return self.guard_shape().owner.methods.get(request.message.name)

    def get_member(self, request: fs.Request) -> E.Node:
        if (field := self.read_field(request.message.name)) is not None:
            return field
        if request.unstable:
            return E.coalesce(E.call(_find_method, self.expression, request.message.name), request.fallback())
        method = self.method(request)
        return request.fallback() if method is None else E.call(MethodType, method, self.expression)

    def set_member(self, request: fs.Request, value: fs.MetaObject) -> E.Node:
        return self.write_field(request.message.name, value)

    def delete_member(self, request: fs.Request) -> E.Node:
        """Lox has no way to ask this, but Python has."""
        removal = self.remove_field(request.message.name)
        return request.fallback() if removal is None else removal

    def invoke_member(self, request: fs.Request, *args: fs.MetaObject) -> E.Node:
        if request.unstable or self.read_field(request.message.name) is not None:
            return request.ask(Invoke(), self.get_member(request), *args)
        method = self.method(request)
        return request.fallback() if method is None else E.call(method, self.expression, *_arguments(args))

    def members(self) -> list[str]:
        return [*super().members(), *class_of(self.value).methods]


@fs.bridged
class LoxInstance(fs.Shaped):
    __slots__ = ()
    __meta_object__ = InstanceMeta

    def __repr__(self) -> str:
        return f"{class_of(self).name} instance"


class ClassMeta(fs.MetaObject):
    def invoke(self, request: fs.Request, *args: fs.MetaObject) -> E.Node:
        if request.unstable:
            # A function that declares a class makes a new one at each call. One rule serves them all.
            return E.call(_instantiate, self.expression, *_arguments(args))
        cls = self.guard_identity()
        instance = fs.new_instance(LoxInstance, cls.shape)
        if "init" in cls.methods:
            return E.call(cls.methods["init"], instance, *_arguments(args))  # An initializer returns `this`.
        return request.fail(wrong_count, 0, len(args)) if args else instance


@fs.bridged
class LoxClass:
    __slots__ = ("__weakref__", "methods", "name", "shape")
    __meta_object__ = ClassMeta

    def __init__(self, name: str, superclass: LoxClass | None, methods: Mapping[str, Any]) -> None:
        self.name, self.shape = name, fs.Shape(self)
        self.methods: Mapping[str, Any] = {**(superclass.methods if superclass else {}), **methods}

    def __repr__(self) -> str:
        return self.name

    @property
    def __signature__(self) -> object:
        import inspect

        initializer = self.methods.get("init")
        return inspect.signature(MethodType(initializer, self)) if initializer else inspect.Signature()


def class_of(instance: LoxInstance) -> LoxClass:
    cls: LoxClass = fs.Shape.of(instance).owner
    return cls


def as_superclass(value: object) -> LoxClass:
    if not isinstance(value, LoxClass):
        raise LoxError("Superclass must be a class.")
    return value


def _arguments(args: tuple[fs.MetaObject, ...]) -> list[Any]:
    return [arg.argument for arg in args]


def _find_method(instance: LoxInstance, name: str) -> MethodType | None:
    method = class_of(instance).methods.get(name)
    return None if method is None else MethodType(method, instance)


def _instantiate(cls: LoxClass, /, *args: object, **kwargs: object) -> object:
    if "init" in cls.methods:
        return cls.methods["init"](LoxInstance(cls.shape), *args, **kwargs)
    if args or kwargs:
        raise wrong_count(0, len(args) + len(kwargs))
    return LoxInstance(cls.shape)


def stringify(value: object) -> str:
    """A value as `print` shows it."""
    if isinstance(value, float):
        text = float.__repr__(value).removesuffix(".0")
        return _SPELLINGS.get(text, text)
    if type(value) is str:
        return value
    if value is None or isinstance(value, bool):
        return _SPELLINGS[value]
    function: Any = value.__func__ if type(value) is MethodType else value
    if type(function) is fs.Function and function.tree.span is not None:
        return f"<fn {function.__name__}>"
    is_function = callable(value) and hasattr(value, "__name__") and not isinstance(value, type)
    return "<native fn>" if is_function else str(value)
