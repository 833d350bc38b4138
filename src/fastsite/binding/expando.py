"""A bag of members."""

from __future__ import annotations

from collections.abc import Iterable
from reprlib import recursive_repr
from typing import TYPE_CHECKING, Any

from .._fastsite import OpenShaped, class_lookup
from .._pickling import blank, stored
from ..messages import Invoke
from .fields import Fields
from .metaobject import MetaObject
from .request import Answer, Request

_ABSENT = object()


class ExpandoMetaObject(MetaObject):
    def _is_for_fields(self, request: Request, hook: str) -> bool:
        """A subclass may have a member of this name, or its own way with attributes; Python's rules then decide."""
        return self.class_member(request.message.name, _ABSENT) is _ABSENT and (
            self.class_member(hook) is class_lookup(OpenShaped, hook)
        )

    def _field(self, request: Request) -> Any:
        if self._is_for_fields(request, "__getattribute__"):
            return self.read_field(request.message.name, ignore_case=request.message.ignore_case)
        return None

    def get_member(self, request: Request) -> Answer:
        field = self._field(request)
        return request.fallback() if field is None else field

    def invoke_member(self, request: Request, *args: MetaObject) -> Answer:
        field = self._field(request)
        return request.fallback() if field is None else request.ask(Invoke(), field, *args)

    def set_member(self, request: Request, value: MetaObject) -> Answer:
        message = request.message
        # Without such a field, an extension property may be what is meant, or the class's member in another case.
        is_in_doubt = message.ignore_case or request.language._extensions.concern(message)
        if not self._is_for_fields(request, "__setattr__") or (is_in_doubt and self._field(request) is None):
            return request.fallback()
        return self.write_field(message.name, value, ignore_case=message.ignore_case)

    def delete_member(self, request: Request) -> Answer:
        if not self._is_for_fields(request, "__delattr__"):
            return request.fallback()
        removal = self.remove_field(request.message.name, ignore_case=request.message.ignore_case)
        return request.fallback() if removal is None else removal


class Expando(OpenShaped):
    """An object whose members are added by setting them. Those with the same members share a `Shape`."""

    __slots__ = ()
    __module__ = "fastsite"
    __meta_object__ = ExpandoMetaObject
    __hash__ = None  # type: ignore[assignment]

    def __eq__(self, other: object) -> bool:
        return Fields(self) == Fields(other) if isinstance(other, Expando) else NotImplemented

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *Fields(self)]

    @recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join([f'{name}={value!r}' for name, value in Fields(self).items()])})"

    def __reduce__(self) -> tuple[Any, ...]:
        from copyreg import _slotnames  # type: ignore[attr-defined]

        # The members come after the object, since one of them may lead back to it.
        slots = {name: getattr(self, name) for name in _slotnames(type(self)) if hasattr(self, name)}
        return stored("expando", blank, (type(self),), (dict(Fields(self)), slots))

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
        Fields(self).update(state[0])
        for name, value in state[1].items():
            OpenShaped.__setattr__(self, name, value)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
