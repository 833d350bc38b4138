"""A table as a method: the class that it belongs to, and the tables behind it in an MRO."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from .._fastsite import Guard
from .protocols import inherits

if TYPE_CHECKING:
    from .table import Table


@dataclass(frozen=True)
class Membership:
    owner: type
    name: str
    receiver: Literal["instance", "class"] | None

    def members_behind(self, cls: type) -> list[object]:
        """What the classes after the owner, in the MRO of `cls`, have under the name."""
        _, *bases = itertools.dropwhile(lambda base: base is not self.owner, cls.__mro__)
        return [vars(base)[self.name] for base in bases if self.name in vars(base)]

    def _is_class_itself(self, receiver: object) -> bool:
        return self.receiver == "class" and inherits(type(receiver), type)

    def class_of(self, receiver: Any) -> type:
        return receiver if self._is_class_itself(receiver) else type(receiver)

    def guard(self, receiver: Any) -> Guard:
        """Covers the MRO of `class_of(receiver)`."""
        if self._is_class_itself(receiver):
            return Guard.exact_class(0, receiver, members=())
        return Guard.exact_type(0, type(receiver), members=())


def become_member(owner: type, name: str, function: object) -> Membership:
    member = vars(owner).get(name)
    if member is function and name in ("__init_subclass__", "__class_getitem__"):
        member = classmethod(member)  # type: ignore[arg-type]  # CPython does this only for a real function.
        type.__setattr__(owner, name, member)
    if isinstance(member, staticmethod) or name == "__new__":
        return Membership(owner, name, None)
    return Membership(owner, name, "class" if isinstance(member, classmethod) else "instance")


def joined_tables(cls: type) -> dict[Table, Table]:
    """The tables made for a class that joins mixins. A rule that held them would keep its bases alive."""
    if "__fastsite_joined__" not in vars(cls):
        type.__setattr__(cls, "__fastsite_joined__", {})
    tables: dict[Table, Table] = vars(cls)["__fastsite_joined__"]
    return tables
