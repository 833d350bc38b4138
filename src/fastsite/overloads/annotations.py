"""Reads an annotation as a pattern, or refuses it by name."""

import collections
import enum
import re
import types
import typing
from collections import abc
from dataclasses import replace
from typing import Any, TypeVar

from .._fastsite import ValueType
from .patterns import ANYTHING, Alternative, Layout, Pattern, when
from .protocols import is_protocol
from .scopes import Scope
from .subclassing import is_nominal

Alternatives = tuple[Alternative, ...]
Bindings = dict[TypeVar, Alternatives]

_EACH = (
    *(list, set, frozenset, collections.deque, collections.Counter, collections.UserList),
    *(abc.Iterable, abc.Iterator, abc.Reversible, abc.Container, abc.Collection, abc.KeysView, abc.ValuesView),
    *(abc.Sequence, abc.MutableSequence, abc.Set, abc.MutableSet),
)
_ITEMS = (
    *(dict, collections.defaultdict, collections.OrderedDict, collections.ChainMap, collections.UserDict),
    *(abc.Mapping, abc.MutableMapping, types.MappingProxyType),
)
_MOST_ALIAS_EXPANSIONS = 200
_NAME = re.compile(r"""(?<![\w.'"])[^\W\d]\w*""")
_ADDRESS = re.compile(r" at 0x\w+")
_LITERAL = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|<\w+\.\w+:"""  # A string, or the start of an enum member.
_QUALIFIER = re.compile(rf"({_LITERAL})|\b(?:[^\W\d]\w*\.(?:<locals>\.)?)+(?=\w)")


class Uncheckable(Exception):
    """The arguments are the part of the annotation and the reason."""


def describe(annotation: object) -> str:
    if isinstance(annotation, str):
        return annotation
    if isinstance(annotation, type):
        return "None" if annotation is types.NoneType else annotation.__name__
    # Without the modules and the enclosing functions, as the annotation was probably written.
    return _QUALIFIER.sub(lambda found: found[1] or "", repr(annotation))


def read_annotation(annotation: object, scope: Scope, owner: type | None) -> Pattern:
    """Raises NameError for a name that is not defined yet."""
    if type(annotation) is type and scope.class_name is None and annotation.__module__ != "typing":
        return Pattern((Alternative(annotation),), describe(annotation))
    reader = _Reader(scope, owner)
    pattern = reader.part(annotation, {})
    while reader.unread:
        part, annotation, bindings = reader.unread.pop()
        part.alternatives = reader.read(annotation, bindings)
        for each in part.alternatives:
            if isinstance(each.cls, ValueType) and each.cls.kind != "V":
                raise Uncheckable(each.cls, "its values are plain int, float or bool objects; use one of those")
    for generic, parts in reader.must_be_anything:
        if not all(part.is_anything for part in parts):
            raise Uncheckable(generic, "its arguments cannot be checked on a value; leave them out")
    return pattern


class _Reader:
    """Reads the parts of a container only after the container itself, which lets an alias refer to itself."""

    def __init__(self, scope: Scope, owner: type | None) -> None:
        self.scope, self.owner = scope, owner
        self.unread: list[tuple[Pattern, object, Bindings]] = []
        self.must_be_anything: list[tuple[object, tuple[Pattern, ...]]] = []
        self.expanded: dict[object, Alternatives | None] = {}

    def part(self, annotation: object, bindings: Bindings) -> Pattern:
        pattern = Pattern((), describe(annotation))
        self.unread.append((pattern, annotation, bindings))
        return pattern

    def read_all(self, annotations: abc.Iterable[object], bindings: Bindings) -> Alternatives:
        return tuple(each for annotation in annotations for each in self.read(annotation, bindings))

    def read(self, annotation: Any, bindings: Bindings) -> Alternatives:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if annotation is Any or isinstance(annotation, typing.ParamSpecArgs | typing.ParamSpecKwargs):
            return ANYTHING.alternatives
        if annotation is None:
            return (Alternative(types.NoneType),)
        if annotation is typing.Never or annotation is typing.NoReturn:
            return ()
        if annotation is typing.Self and (self.scope.class_name or self.owner):
            return (Alternative(self.own_class()),)
        if isinstance(annotation, str | typing.ForwardRef):
            key = getattr(annotation, "__forward_arg__", annotation)
            return self.expand(key, annotation, lambda: self.evaluate(annotation), bindings)
        if isinstance(annotation, TypeVar):
            return bindings[annotation] if annotation in bindings else self.read_variable(annotation)
        if isinstance(annotation, typing.NewType):
            return tuple(
                replace(a, labels=(*a.labels, annotation.__name__)) for a in self.read(annotation.__supertype__, {})
            )
        if type(origin or annotation).__name__ == "TypeAliasType":  # That of typing, or of typing_extensions.
            return self.read_alias(origin or annotation, arguments, bindings)
        if origin is typing.Union or origin is types.UnionType:
            return self.read_all(arguments, bindings)
        if origin is typing.Literal:
            return tuple(map(_read_literal, arguments))
        if origin is typing.Annotated:
            added = tuple(note.predicate for note in arguments[1:] if isinstance(note, when))
            notes = tuple(_ADDRESS.sub("", repr(note)) for note in arguments[1:] if not isinstance(note, when))
            inner = self.read(arguments[0], bindings)
            return tuple(replace(a, predicates=a.predicates + added, labels=a.labels + notes) for a in inner)
        if origin is type and arguments:
            return tuple(_subclasses_of(each, annotation) for each in self.read(arguments[0], bindings))
        if isinstance(origin, type) and not getattr(annotation, "__unpacked__", False):
            return (self.read_generic(annotation, self.checked_class(origin), arguments, bindings),)
        if isinstance(annotation, type):
            return (Alternative(self.checked_class(annotation)),)
        if isinstance(annotation, when):
            raise Uncheckable(annotation, "a predicate needs a type, as in Annotated[int, when(...)]")
        raise Uncheckable(annotation, "it says nothing that can be checked on a value")

    def own_class(self) -> type:
        if self.owner is None:
            raise NameError(f"the class {self.scope.class_name} does not exist yet")
        return self.owner

    def checked_class(self, cls: type) -> type:
        scope = self.scope
        if scope.class_name and (cls.__qualname__, cls.__module__) == (scope.parent, scope.globals.get("__name__")):
            return self.own_class()  # The name still held the class from an earlier run of this definition.
        if typing.is_typeddict(cls) or (issubclass(cls, dict) and hasattr(cls, "__required_keys__")):
            raise Uncheckable(cls, "a TypedDict is a plain dict at run time; use dict, with when() for its keys")
        if is_protocol(cls) and not getattr(cls, "_is_runtime_protocol", False):
            raise Uncheckable(cls, "a protocol must be marked @runtime_checkable")
        if cls.__module__ == "typing" and cls.__name__ in ("IO", "TextIO", "BinaryIO"):
            raise Uncheckable(cls, "no file is an instance of it; use a class from io")
        return cls

    def evaluate(self, reference: Any) -> object:
        names = self.scope.local_names()
        if self.owner is not None:
            names |= {parameter.__name__: parameter for parameter in getattr(self.owner, "__type_params__", ())}
            names.setdefault(self.owner.__name__, self.owner)
        others = set(_NAME.findall(getattr(reference, "__forward_arg__", reference))) - set(names)
        self.scope.check_locals(others)
        self.scope.note_globals(others)
        try:
            if hasattr(reference, "evaluate"):  # From 3.14 a ForwardRef knows names that its text alone does not.
                return reference.evaluate(globals=self.scope.globals, locals=names)
            return eval(getattr(reference, "__forward_arg__", reference), self.scope.globals, names)
        except AttributeError as error:  # Of a module that is still being imported.
            raise NameError(str(error)) from None
        except (SyntaxError, TypeError) as error:
            raise Uncheckable(reference, str(error)) from None

    def expand(self, key: object, name: object, value: abc.Callable[[], object], bindings: Bindings) -> Alternatives:
        key = key, tuple(bindings.items())
        if key not in self.expanded:
            if len(self.expanded) == _MOST_ALIAS_EXPANSIONS:
                raise Uncheckable(name, f"it expands to more than {_MOST_ALIAS_EXPANSIONS} aliases")
            self.expanded[key] = None
            self.expanded[key] = self.read(value(), bindings)
        alternatives = self.expanded[key]
        if alternatives is None:
            raise Uncheckable(name, "it is defined as itself")
        return alternatives

    def read_alias(self, alias: Any, arguments: tuple[object, ...], bindings: Bindings) -> Alternatives:
        parameters = alias.__type_params__
        if not all(isinstance(parameter, TypeVar) for parameter in parameters) or len(arguments) > len(parameters):
            raise Uncheckable(alias, "an alias takes one argument for each plain type variable")
        inner = {parameter: self.read(a, bindings) for parameter, a in zip(parameters, arguments, strict=False)}
        for parameter in parameters[len(arguments) :]:
            has_default = getattr(parameter, "has_default", bool)()
            inner[parameter] = self.read(parameter.__default__ if has_default else Any, inner)
        return self.expand(alias, alias, lambda: alias.__value__, inner)

    def read_variable(self, variable: TypeVar) -> Alternatives:
        limits = self.read_all(variable.__constraints__ or [variable.__bound__ or Any], {})
        return tuple(replace(each, variables=(*each.variables, variable)) for each in limits)

    def read_generic(
        self, annotation: object, cls: type, arguments: tuple[Any, ...], bindings: Bindings
    ) -> Alternative:
        layout: Layout
        if cls is tuple and annotation is not typing.Tuple:  # noqa: UP006
            layout, arguments = ("each", arguments[:1]) if arguments[1:] == (...,) else ("fixed", arguments)
        elif cls is abc.ItemsView and len(arguments) == 2:
            layout, arguments = "each", (types.GenericAlias(tuple, arguments),)
        elif (cls in _EACH and len(arguments) == 1) or (cls is abc.Generator and arguments):
            layout, arguments = "each", arguments[:1]
        elif cls in _ITEMS and len(arguments) == 2:
            layout = "items"
        else:
            # Callable[[int], str] has a list among its arguments, which no reading accepts.
            parts = [self.part(int if isinstance(a, list) else a, bindings) for a in arguments if a is not ...]
            self.must_be_anything.append((annotation, tuple(parts)))
            return Alternative(cls)
        return Alternative(cls, layout=layout, parts=tuple(self.part(argument, bindings) for argument in arguments))


def _read_literal(value: object) -> Alternative:
    if value is None:
        return Alternative(types.NoneType)
    if type(value) not in (bool, int, str, bytes) and not isinstance(value, enum.Enum):
        raise Uncheckable(value, "a Literal takes an int, str, bytes, bool, enum member or None")
    return Alternative(type(value), literal=(value,))


def _subclasses_of(instance: Alternative, annotation: object) -> Alternative:
    if instance.literal or instance.subclass_of is not None or instance.layout or instance.predicates:
        raise Uncheckable(annotation, "type[...] takes plain classes")
    base = instance.cls
    if base is object and not instance.variables:
        return Alternative(type)
    # A subclass has the metaclass of its base, unless it is a virtual one.
    metaclass = type(base) if is_nominal(base) else type
    return Alternative(metaclass, subclass_of=base, variables=instance.variables, labels=instance.labels)
