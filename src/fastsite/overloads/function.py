"""What `dispatch` returns, and how it looks to `help`, `inspect` and `explain`."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any, Union

from .._explain import explain_site
from .._fastsite import CallSite, SiteFunction, calls_as_method
from .._pickling import is_copied
from .faces import forwarding_face
from .reports import heading, listing

if TYPE_CHECKING:
    from .table import Table


def face_for(table: Table, kinds: set[str]) -> Callable[..., Any]:
    """`inspect` takes the dispatcher for a coroutine or generator function if all its overloads are."""
    face = forwarding_face(table, next(iter(kinds)) if len(kinds) == 1 else "function")
    face.__name__, face.__qualname__, face.__module__, face.__annotations__ = (
        table.name,
        table.qualname,
        table.module,
        {},
    )
    vars(face)["register"] = table.register
    return face


def _table(function: Overloaded) -> Table:
    return CallSite.binder.__get__(function).table  # type: ignore[no-any-return]


def _documentation(function: Overloaded) -> str:
    table = _table(function)
    sections = [inspect.cleandoc(text)] if (text := function._face.__doc__) else []
    for overload, _ in table.current():
        text = inspect.cleandoc(overload.function.__doc__ or "")
        sections.append(f"{heading(table.name, overload)}\n{textwrap.indent(text, '    ')}".rstrip())
    return "\n\n".join(sections)


@calls_as_method
class Overloaded(SiteFunction):
    __slots__ = ()
    # The face has stored an assigned text by the time that the setter runs.
    __doc__ = property(_documentation, lambda self, text: None)
    register: Callable[..., Any]

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__" and is_copied():
            return type(self)  # as the base would say, if it could see past this frame
        # Worked out on request, so that defining many overloads takes linear time.
        return _documentation(self) if name == "__doc__" else SiteFunction.__getattribute__(self, name)

    @property
    def __signature__(self) -> Signature:
        return _merged([overload.signature for overload, _ in _table(self).current()])

    def __explain__(self, /, *args: Any, **kwargs: Any) -> str:
        table = _table(self)
        if args or kwargs:
            return table.binder.explain(args, kwargs)
        overloads = listing(table.name, [(overload, "") for overload, _ in table.current()])
        return "\n".join(["overloads:", *overloads, explain_site(self)])


def _merged(signatures: list[Signature]) -> Signature:
    """The parameters that all the overloads start with, and stars for any that differ."""
    rows = [list(signature.parameters.values()) for signature in signatures]
    shared: list[Parameter] = []
    for column in zip(*rows, strict=False):
        first = column[0]
        if any((each.name, each.kind) != (first.name, first.kind) for each in column):
            break
        default = next((each.default for each in column if each.default is not Parameter.empty), Parameter.empty)
        if (
            default is Parameter.empty
            and first.kind < first.VAR_POSITIONAL
            and any(p.default is not p.empty for p in shared)
        ):
            break
        shared.append(first.replace(default=default, annotation=_union([each.annotation for each in column])))
    rest = [each for row in rows for each in row[len(shared) :]]
    names, kinds = {each.name for each in shared}, {each.kind for each in shared}
    if any(each.kind <= Parameter.VAR_POSITIONAL for each in rest) and max(kinds, default=0) < Parameter.VAR_POSITIONAL:
        shared.append(Parameter("args_" if "args" in names else "args", Parameter.VAR_POSITIONAL))
    if any(each.kind not in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in rest):
        shared.append(Parameter("kwargs_" if "kwargs" in names else "kwargs", Parameter.VAR_KEYWORD))
    return Signature(shared, return_annotation=_union([signature.return_annotation for signature in signatures]))


def _union(annotations: list[Any]) -> Any:
    if not annotations or any(each is Parameter.empty for each in annotations):
        return Parameter.empty
    if all(isinstance(each, str) for each in annotations):
        return " | ".join(dict.fromkeys(annotations))
    try:
        return annotations[0] if len(annotations) == 1 else Union[tuple(annotations)]  # noqa: UP007
    except (TypeError, SyntaxError):  # A return annotation can be anything.
        return Parameter.empty
