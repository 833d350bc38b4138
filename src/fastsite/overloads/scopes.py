"""Where a function was defined: the namespace that its name goes into, and the names that its annotations can use."""

import inspect
import sys
from collections.abc import Iterable, MutableMapping
from types import FrameType
from typing import Any


class Scope:
    """It holds frames, so an overload lets go of it as soon as its annotations are resolved."""

    def __init__(self, function: Any) -> None:
        self.function = inspect.unwrap(function)
        self.globals: dict[str, Any] = getattr(self.function, "__globals__", {})
        code = getattr(self.function, "__code__", None)
        self.parent = "" if code is None else code.co_qualname.rpartition(".")[0]
        self.frames = self._enclosing_frames()
        # The code whose run makes this definition.
        self.run: object = self.frames[-1].f_code if self.frames else None
        # Global classes that a deferred annotation names. The name may be about to get a new class.
        self.provisional: dict[str, type] = {}
        if annotate := getattr(self.function, "__annotate__", None):
            self.note_globals(getattr(getattr(annotate, "__code__", None), "co_names", ()))
        self.class_name: str | None = None
        if self.frames and self.parent and not self.parent.endswith("<locals>"):
            self.class_name = self.parent.rpartition(".")[2]

    def _enclosing_frames(self) -> list[FrameType]:
        """Those of the blocks around the definition that are still running, innermost first."""
        frames, wanted = [], self.parent.removesuffix(".<locals>")
        frame: FrameType | None = sys._getframe(2)
        while frame is not None:
            if frame.f_globals is self.globals and frame.f_code.co_qualname == (wanted or "<module>"):
                frames.append(frame)
                wanted = wanted.rpartition(".")[0].removesuffix(".<locals>")
                if not wanted:
                    break
            frame = frame.f_back
        return frames

    @property
    def namespace(self) -> MutableMapping[str, Any]:
        if self.frames and self.frames[0].f_code.co_qualname == (self.parent.removesuffix(".<locals>") or "<module>"):
            return self.frames[0].f_locals
        return {} if self.parent else self.globals

    def stored_name(self, name: str) -> str:
        if self.class_name and name.startswith("__") and not name.endswith("__"):
            return f"_{self.class_name.lstrip('_')}{name}"
        return name

    def note_globals(self, names: Iterable[str]) -> None:
        self.provisional |= {name: cls for name in names if isinstance(cls := self.globals.get(name), type)}

    def check_locals(self, names: set[str]) -> None:
        """For names outside `local_names`: evaluation would take a global for a local that is not set yet."""
        for frame in self.frames:
            for name in names.intersection(frame.f_code.co_varnames + frame.f_code.co_cellvars):
                raise NameError(f"name {name!r} is not defined")

    def local_names(self) -> dict[str, Any]:
        names: dict[str, Any] = {}
        for frame in reversed(self.frames):
            if frame.f_locals is self.globals:
                continue
            is_class_body = not frame.f_code.co_flags & inspect.CO_NEWLOCALS and frame.f_code.co_name != "<module>"
            # A method named `list` or `date` is not what an annotation of that name means.
            names.update((k, v) for k, v in frame.f_locals.items() if not (is_class_body and _is_method(v)))
        return names | {parameter.__name__: parameter for parameter in getattr(self.function, "__type_params__", ())}


def _is_method(member: object) -> bool:
    return not isinstance(member, type) and hasattr(type(member), "__get__")
