"""The steps of `import` that come before and after `__import__`."""

from __future__ import annotations

import ast
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from . import MISSING, look_up, short_name

__guest_helpers__ = True


def importer_in(builtins: Mapping[str, object]) -> object:
    importer = look_up(builtins, "__import__")
    if importer is MISSING:
        raise ImportError("__import__ not found")
    return importer


def import_from(module: object, name: str) -> object:
    value = getattr(module, name, MISSING)
    if value is not MISSING:
        return value
    package = getattr(module, "__name__", None)
    if not isinstance(package, str):
        package = None
    # In a circular import, a submodule is not yet an attribute of its package.
    elif (value := sys.modules.get(f"{package}.{name}", MISSING)) is not MISSING:
        return value
    path = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    path = path if isinstance(path, str) else None
    source = repr(package or "<unknown module name>")
    if path is not None and getattr(getattr(module, "__spec__", None), "_initializing", False):
        source = f"partially initialized module {source} (most likely due to a circular import)"
    error = ImportError(
        f"cannot import name {name!r} from {source} ({path or 'unknown location'})", name=package, path=path
    )
    if sys.version_info >= (3, 12):
        error.name_from = name
    raise error


def import_all(module: Any, namespace: dict[str, object]) -> None:
    names = listed = getattr(module, "__all__", MISSING)
    if listed is MISSING:
        if not hasattr(module, "__dict__"):
            raise ImportError("from-import-* object has no __dict__ and no __all__")
        names = list(module.__dict__.keys())
    for name in names:
        if not isinstance(name, str):
            part, place = ("Key", "__dict__") if listed is MISSING else ("Item", "__all__")
            raise TypeError(f"{part} in {module.__name__}.{place} must be str, not {short_name(type(name))}")
        if listed is not MISSING or not name.startswith("_"):
            namespace[name] = getattr(module, name)


def import_lazily(statement: ast.stmt, filename: str, namespace: dict[str, object]) -> None:
    """Only CPython's bytecode can make the proxies of a `lazy import`, so it is given that one statement."""
    exec(compile(ast.Module([statement], []), filename, "exec", dont_inherit=True), namespace)


def resolve_lazy_import(proxy: Any, namespace: dict[str, object], name: str) -> object:
    value = namespace[name] = proxy.resolve()
    return value
