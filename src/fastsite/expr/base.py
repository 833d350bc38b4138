"""What every node is: an immutable record of fields, checked when it is made."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, ClassVar, NoReturn, Self, TypeVar, dataclass_transform

from .._fastsite import free_without_recursion


class Part:
    """A piece of a tree. The parts that are not nodes, such as a catch clause or a label, have no value."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]] = ()
    # A leaf's fields are not part of the tree, and it keeps its identity in a pickle.
    _is_leaf: ClassVar[bool] = False

    def check(self) -> Any:
        """Raise if the fields make no sense together. A node returns its type."""

    @property
    def fields(self) -> tuple[Any, ...]:
        """The arguments that this was made with."""
        raise TypeError(f"{type(self).__qualname__} needs the decorator @expr.node")

    @property
    def children(self) -> tuple[Part, ...]:
        """The parts directly below this one."""
        return () if self._is_leaf else tuple(_parts_in(self.fields))

    def with_children(self, replace: Callable[[Any], Part]) -> Self:
        """This part with `replace(child)` for each child; itself if none changes."""
        if self._is_leaf:
            return self
        fields = self.fields
        changed = substitute(fields, Part, replace)
        return self if changed is fields else type(self)(*changed)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**dict(zip(self.__match_args__, self.fields, strict=True)) | changes)

    __replace__ = replace

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a tree is immutable: use replace({name}=...) for a changed copy")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a tree is immutable")

    def __reduce__(self) -> Any:
        from .pickling import reduce_part

        return reduce_part(self)

    def __str__(self) -> str:
        from .printer import pieces

        return "".join(pieces(self))

    def __repr__(self) -> str:
        from .printer import summary

        return f"<{type(self).__name__} {summary(self)}>"


class Node(Part):
    """An expression with a static `type`."""

    __slots__ = ("__weakref__", "type")
    type: builtins.type

    def check(self) -> builtins.type:
        return object

    def __bool__(self) -> NoReturn:
        raise TypeError("a node has no truth value until it runs: use expr.condition, expr.and_also or expr.or_else")

    def __explain__(self) -> str:
        from .nodes import Lambda
        from .scopes import free_variables

        tree = self if isinstance(self, Lambda) else Lambda(free_variables(self), self)
        # The compiler is a layer above this one, so it is reached through the package's façade.
        return str(__import__("fastsite").compile(tree, tier="interpret").__explain__())


class Reducible(Node):
    """The base of a node that means the same as some tree of other nodes, which `reduce` returns."""

    __slots__ = ("reduced",)
    reduced: Node
    """What this node comes to, when reduced until its root is a core node."""

    def reduce(self) -> Node:
        raise NotImplementedError(f"{type(self).__qualname__} does not override reduce()")

    def check(self) -> builtins.type:
        reduced = self.reduce()
        if not isinstance(reduced, Node) or reduced is self:
            got = "itself" if reduced is self else repr(reduced)
            raise TypeError(f"{type(self).__qualname__}.reduce() must return another node, not {got}")
        set_field(self, "reduced", reduced.reduced if isinstance(reduced, Reducible) else reduced)
        return reduced.type


set_field = object.__setattr__
_Class = TypeVar("_Class", bound=type[Part])


@dataclass_transform(eq_default=False)
def node(cls: _Class) -> _Class:
    """Turn the annotations of a class into the fields of a node, as `dataclass` would.

    A field that holds a node, or a tuple of them, is a child. One annotated `Node` refuses anything else.
    """
    if not issubclass(cls, Part):
        raise TypeError(f"@node needs a subclass of expr.Reducible, not {cls!r}")
    annotations = getattr(cls.__init__, "_annotations", {}) | cls.__annotations__
    names = tuple(annotations)
    defaults = getattr(cls.__init__, "_defaults", {}) | {name: vars(cls)[name] for name in names if name in vars(cls)}
    slots = tuple(vars(cls).get("__slots__", ()))
    namespace = {key: value for key, value in vars(cls).items() if key not in (*names, *slots, "__dict__")}
    namespace["__slots__"] = (*slots, *[name for name in names if not hasattr(cls.__base__, name)])
    namespace["__match_args__"], namespace["__qualname__"] = names, cls.__qualname__
    namespace["fields"] = property(
        attrgetter(*names) if len(names) > 1 else lambda self: tuple([getattr(self, name) for name in names])
    )
    # Slots cannot be added to a class, so it is made again.
    made: Any = type(cls.__name__, cls.__bases__, namespace)
    _repair_super(cls, made)
    made.__init__ = _make_init(made, annotations, defaults)
    free_without_recursion(made)
    return made  # type: ignore[no-any-return]


def _repair_super(old: type, new: type) -> None:
    for member in vars(new).values():
        for cell in getattr(getattr(member, "fget", member), "__closure__", None) or ():
            if cell == type(cell)(old):
                cell.cell_contents = new


def _make_init(cls: type[Part], annotations: dict[str, Any], defaults: dict[str, Any]) -> Callable[..., None]:
    """Straight-line code, since making nodes is most of what a front end does."""
    parameters = [f"{name}=_defaults[{name!r}]" if name in defaults else name for name in annotations]
    lines = [f"def __init__({', '.join(['self', *parameters])}):"]
    scope: dict[str, Any] = {"_Node": Node, "_defaults": defaults, "_refuse": _refuse}
    for name, annotation in annotations.items():
        if annotation is Node or str(annotation).rpartition(".")[2] == "Node":
            lines.append(f" if not isinstance({name}, _Node): _refuse(self, {name!r}, {name})")
        scope[f"_set_{name}"] = getattr(cls, name).__set__
        lines.append(f" _set_{name}(self, {name})")
    scope["_record_type"] = vars(Node)["type"].__set__
    lines.append(" _record_type(self, self.check())" if issubclass(cls, Node) else " self.check()")
    exec("\n".join(lines), scope)
    init = scope["__init__"]
    init.__qualname__, init._annotations, init._defaults = f"{cls.__qualname__}.__init__", annotations, defaults
    return init  # type: ignore[no-any-return]


def _refuse(part: Part, name: str, value: object) -> NoReturn:
    raise TypeError(f"the {name} of {type(part).__name__} must be a node, not {value!r}")


def _parts_in(values: tuple[Any, ...]) -> Iterator[Part]:
    for value in values:
        if isinstance(value, Part):
            yield value
        elif type(value) is tuple:
            yield from _parts_in(value)


def substitute(value: Any, cls: type, replace: Callable[[Any], Any]) -> Any:
    """Replaces each instance of `cls` in nested tuples, and shares the tuples that do not change."""
    if isinstance(value, cls):
        return replace(value)
    if type(value) is not tuple:
        return value
    changed = tuple([substitute(item, cls, replace) for item in value])
    return value if all(new is old for new, old in zip(changed, value, strict=True)) else changed
