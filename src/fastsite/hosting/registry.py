"""Finds the engines of installed packages, through the entry-point group `fastsite.languages`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from importlib import import_module

from .engine import Engine

GROUP = "fastsite.languages"
_LANGUAGES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "languages")


def bundled(name: str) -> type[Engine] | None:
    """One of fastsite's own engines. They are entry points too, but reading those takes longer than most scripts."""
    if not name.isidentifier() or not os.path.isfile(os.path.join(_LANGUAGES, name, "engine.py")):
        return None
    return getattr(import_module(f"fastsite.languages.{name}.engine"), f"{name.title()}Engine", None)


def installed_names() -> set[str]:
    from importlib.metadata import entry_points

    return {name.lower() for name in entry_points(group=GROUP).names}


def installed(name: str) -> type[Engine] | None:
    if found := bundled(name):
        return found
    from importlib.metadata import entry_points

    for point in entry_points(group=GROUP):
        if point.name.lower() == name:
            return checked(point.load(), f"the entry point {point.value!r}")
    return None


def checked(engine: object, what: str) -> type[Engine]:
    if not (isinstance(engine, type) and issubclass(engine, Engine) and isinstance(getattr(engine, "name", 0), str)):
        raise TypeError(f"{what} must be a subclass of fastsite.hosting.Engine that has a name, not {engine!r}")
    if isinstance(engine.extensions, str) or not all(str(each).startswith(".") for each in engine.extensions):
        example = f".{engine.name.lower()}"
        raise TypeError(f"the extensions of {what} must be a tuple such as {(example,)}, not {engine.extensions!r}")
    return engine


def candidates(extension: str) -> Iterator[type[Engine]]:
    """Every engine, loaded one at a time. Those whose name begins like the extension come first."""

    def unlike(name: str) -> tuple[bool, str]:
        return not name.startswith(extension[1:3]), name

    for name in os.listdir(_LANGUAGES):
        if not unlike(name)[0] and (engine := bundled(name)):
            yield engine
    for name in sorted(installed_names(), key=unlike):
        try:
            engine = installed(name)
        except Exception as error:
            import warnings

            warnings.warn(f"the language {name!r} cannot be loaded: {error!r}", RuntimeWarning, stacklevel=4)
        else:
            if engine:
                yield engine
