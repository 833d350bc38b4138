"""An operand during a bind, and the way that an object answers messages."""

from __future__ import annotations

import builtins
from functools import cache
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from .. import expr as E
from .._fastsite import Guard, Primitive, Shape, Shaped, class_lookup
from ..messages import GetMember, Invoke, MemberMessage
from .fields import Fields
from .names import ambiguity, matches_of

if TYPE_CHECKING:
    from .request import Answer, Request

UNKNOWN: Any = object()
ALWAYS = Guard()
_IMMUTABLE_TYPE = 1 << 8
_POSITION_OF: dict[E.Node, int] = {}


@cache
def positional_parameter(position: int) -> E.Parameter:
    """Rules share these, so that an expression says which argument it is."""
    parameter = E.parameter(f".{position}", kind="positional_only")
    _POSITION_OF[parameter] = position
    return parameter


def _never_changes(value: object) -> bool:
    cls = type(value)
    return bool(cls.__flags__ & _IMMUTABLE_TYPE) and not issubclass(cls, (type, FunctionType, ModuleType, Shaped))


class MetaObject:
    """An `expression` for an operand, its `value` in the call being bound, and a `guard` on what has been read of it.

    A class names a subclass of this as its `__meta_object__`, to answer the messages that its instances are sent.
    """

    def __init__(self, expression: E.Node, guard: Guard = ALWAYS, value: Any = UNKNOWN) -> None:
        if not isinstance(expression, E.Node) or not isinstance(guard, Guard):
            raise TypeError(f"a meta-object takes a node and then a guard, not {expression!r} and {guard!r}")
        self.expression, self.value = expression, value
        self.keyword: str | None = None
        """The name of a keyword argument."""
        self.position: int | str | None = _POSITION_OF.get(expression)
        """Which of the site's arguments it is, as a `Guard` names it, or None."""
        if type(expression) is E.Constant:
            self.value = expression.value
        self._type = type(self.value)
        self._members: set[str] | None = None  # Those that the guard on the class covers, once there is such a guard.
        self._guards: dict[object, Guard] = {} if guard is ALWAYS else {guard: guard}
        self._is_unstable = False

    def __repr__(self) -> str:
        value = "unknown" if self.value is UNKNOWN else f"a {self._type.__qualname__}"
        return f"<{type(self).__qualname__} of {self.expression}: {value}>"

    @property
    def is_known(self) -> bool:
        """Whether a guard can speak for the value. A message with any other operand goes to a nested site."""
        if self.position is None:
            return type(self.expression) is E.Constant and _never_changes(self.value)
        return self.value is not UNKNOWN

    @property
    def argument(self) -> Any:
        """The expression as an argument of a call: with its keyword, if it has one."""
        return self.expression if self.keyword is None else E.keyword(self.keyword, self.expression)

    @property
    def guard(self) -> Guard:
        return joined_guard([self])

    # Each of these reads something of the value, and limits the rule to the calls where that is the same.

    @property
    def type(self) -> builtins.type:
        """The value's exact class."""
        return self.guard_type()

    def guard_type(self, *members: str) -> builtins.type:
        """The value's exact class, whose ancestry and `members` stay as they are."""
        if self._members is None:
            self._check_known()
            self._members = set()
        self._members.update(members)
        return self._type

    def class_member(self, name: str, default: Any = None) -> Any:
        """What the value's class or one of its bases holds under `name`."""
        return class_lookup(self.guard_type(name), name, default)

    def guard_identity(self) -> Any:
        """The value itself."""
        self._add_guard(Guard.identical, self.value, "identity")
        return self.value

    def guard_value(self) -> Any:
        """The value, which stands for all that equal it."""
        self._add_guard(Guard.equal, self.value, "value")
        return self.value

    def guard_code(self) -> Any:
        """The value, a function, which stands for all the closures of its code."""
        self._add_guard(Guard.code, self.value, "code")
        return self.value

    def guard_shape(self) -> Shape:
        """The shape of the value."""
        self._check_known()
        shape = Shape.of(self.value)
        self._add_guard(Guard.shape, shape, shape.id)
        return shape

    def _add_guard(self, make: Any, subject: object, key: object) -> None:
        self._check_known()
        if self.position is not None:
            self._guards[self.position, key] = make(self.position, subject)

    def _check_known(self) -> None:
        if not self.is_known:
            raise TypeError(f"the value of {self.expression} is not known yet: send it a message with request.ask()")

    # The fields of a `Shaped` value.

    def read_field(self, name: str, *, ignore_case: bool = False) -> E.Node | None:
        """A node that gives the field, or None if there is no such field."""
        found = self._find_field(name, ignore_case)
        if not isinstance(found, str):
            return found
        return E.call(Primitive.get_field(Shape.of(self.value), found), self.expression)

    def write_field(self, name: str, value: MetaObject | E.Node, *, ignore_case: bool = False) -> E.Node:
        """A node that sets or adds the field, and gives the value."""
        found = self._find_field(name, True) if ignore_case else None
        if isinstance(found, E.Node):
            return found
        shape = Shape.of(self.value) if self._is_unstable else self.guard_shape()
        expression = value.expression if isinstance(value, MetaObject) else value
        return E.call(Primitive.set_field(shape, found or name), self.expression, expression)

    def remove_field(self, name: str, *, ignore_case: bool = False) -> E.Node | None:
        """A node that deletes the field, or None if there is no such field."""
        found = self._find_field(name, ignore_case)
        return E.call(Primitive.delete_field(found), self.expression) if isinstance(found, str) else found

    def _find_field(self, name: str, ignore_case: bool) -> str | E.Node | None:
        """The field's own name; or a node that raises, if there are several."""
        shape = None if self._is_unstable else self.guard_shape()
        if shape is None or shape.is_dictionary:
            matches = self._search_fields(name, ignore_case)
        elif ignore_case:
            matches = matches_of(name, shape.names)
        else:
            return None if shape.index(name) is None else name
        if len(matches) > 1:
            return E.throw(E.call(ambiguity, name, tuple(matches)))
        return matches[0] if matches else None

    def _search_fields(self, name: str, ignore_case: bool) -> list[str]:
        """Where the shape does not say what fields there are, a predicate has to."""
        fields, position = Fields(self.value), self.position
        self.guard_type()
        matches = [name] if name in fields else matches_of(name, fields) if ignore_case else []
        if isinstance(position, int) and (matches == [name] or not ignore_case):
            test: Any = (Primitive.has_field if matches else Primitive.lacks_field)(position, name)
        else:

            def test(*args: Any, **kwargs: Any) -> bool:
                fields = Fields(args[position] if isinstance(position, int) else kwargs[position or ""])
                return matches_of(name, fields) == matches if ignore_case else (name in fields) == bool(matches)

        self._guards[position, name, ignore_case] = Guard.test(test)
        return matches

    # The twelve messages. Each returns a node, or a meta-object if it has more to guard.

    def get_member(self, request: Request) -> Answer:
        return request.fallback()

    def set_member(self, request: Request, value: MetaObject) -> Answer:
        return request.fallback()

    def delete_member(self, request: Request) -> Answer:
        return request.fallback()

    def invoke_member(self, request: Request, *args: MetaObject) -> Answer:
        """By default, a call of what `get_member` gives."""
        if type(self).get_member is MetaObject.get_member:
            return request.fallback()
        return get_and_invoke(request, self, args)

    def get_index(self, request: Request, *indexes: MetaObject) -> Answer:
        return request.fallback()

    def set_index(self, request: Request, *indexes_and_value: MetaObject) -> Answer:
        return request.fallback()

    def delete_index(self, request: Request, *indexes: MetaObject) -> Answer:
        return request.fallback()

    def invoke(self, request: Request, *args: MetaObject) -> Answer:
        return request.fallback()

    def create(self, request: Request, *args: MetaObject) -> Answer:
        return request.fallback()

    def unary(self, request: Request) -> Answer:
        return request.fallback()

    def binary(self, request: Request, right: MetaObject) -> Answer:
        return request.fallback()

    def reflected_binary(self, request: Request, left: MetaObject) -> Answer:
        """This is the right operand, and the left one has no answer."""
        return request.fallback()

    def convert(self, request: Request) -> Answer:
        return request.fallback()

    def members(self) -> list[str]:
        """The names that an editor should offer, beyond those of `dir`."""
        return list(Fields(self.value)) if isinstance(self.value, Shaped) else []


def meta_object_of(value: object, expression: E.Node) -> MetaObject | None:
    maker = class_lookup(type(value), "__meta_object__")
    if maker is None:
        return None
    if not callable(maker):
        raise TypeError(f"{type(value).__qualname__}.__meta_object__ must be a MetaObject class or a method")
    made = maker(expression, ALWAYS, value) if isinstance(maker, type) else maker(value, expression)
    if not isinstance(made, MetaObject):
        raise TypeError(f"{type(value).__qualname__}.__meta_object__ gave {made!r}, which is not a MetaObject")
    if made.value is UNKNOWN and made.expression is expression:
        made.value, made._type = value, type(value)
    return made


def get_and_invoke(request: Request, target: MetaObject, args: tuple[MetaObject, ...]) -> E.Node:
    message = request.message
    assert isinstance(message, MemberMessage)
    return request.ask(Invoke(), request.ask(GetMember(message.name, ignore_case=message.ignore_case), target), *args)


def joined_guard(operands: list[MetaObject]) -> Guard:
    """All that has been read of these operands, with one test for each thing, however often it was read."""
    classes: dict[tuple[int | str, int], tuple[type, set[str]]] = {}
    others: dict[object, Guard] = {}
    for operand in operands:
        others |= operand._guards
        if operand._members is not None and operand.position is not None:
            key = operand.position, id(operand._type)
            classes.setdefault(key, (operand._type, set()))[1].update(operand._members)
    guard = ALWAYS
    for (position, _), (cls, members) in classes.items():
        # A class that cannot be written to needs no watch on its members.
        is_fixed = all(base.__flags__ & _IMMUTABLE_TYPE for base in type.mro(cls)) if type(cls) is type else False
        guard &= Guard.exact_type(position, cls, members=() if is_fixed else sorted(members))
    for other in others.values():
        guard &= other
    return guard
