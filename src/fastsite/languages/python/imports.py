"""Translates `import`. The guest itself calls `__import__`, so that a module's warnings point at the guest's line."""

from __future__ import annotations

import ast
import types

from ... import expr as E
from .base import NONE, Steps, sequence
from .patterns import PatternTranslator
from .scopes import CLASS, MODULE
from .support.imports import import_all, import_from, import_lazily, importer_in, resolve_lazy_import


class ImportTranslator(PatternTranslator):
    def import_module(self, name: str, wanted: tuple[str, ...] | None, level: int) -> E.Node:
        kind = self.names.scope.kind
        local_names = E.globals_() if kind is MODULE else self.namespace if kind is CLASS else NONE
        importer = E.call(importer_in, E.member(E.current_function(), "__builtins__"))
        return E.call(importer, self.names.scope.mangle(name), E.globals_(), local_names, E.constant(wanted), level)

    def lazy_import(self, node: ast.stmt) -> E.Node:
        return E.call(import_lazily, node, self.source.filename, E.globals_())

    def load_global(self, name: str) -> E.Node:
        if name not in self.source.lazy_imports:
            return E.Global(name)
        steps = Steps()
        value = steps.copy(E.Global(name))
        is_proxy = E.type_is(value, vars(types)["LazyImportType"], exact=True)
        return steps.finish(E.condition(is_proxy, E.call(resolve_lazy_import, value, E.globals_(), name), value))

    def visit_Import(self, node: ast.Import) -> E.Node:
        if getattr(node, "is_lazy", False):
            return self.lazy_import(node)
        stores = []
        for alias in node.names:
            module = self.import_module(alias.name, None, 0)
            first, *rest = alias.name.split(".")
            for name in rest if alias.asname else ():
                module = E.call(import_from, module, name)
            stores.append(self.store(alias.asname or first, module))
        return sequence(stores)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> E.Node:
        if getattr(node, "is_lazy", False):
            return self.lazy_import(node)
        wanted = tuple([alias.name for alias in node.names])
        module = self.import_module(node.module or "", wanted, node.level or 0)
        if wanted == ("*",):
            return E.call(import_all, module, E.globals_())
        steps = Steps()
        module = steps.hold(module)
        for alias in node.names:
            value = E.call(import_from, module, self.names.scope.mangle(alias.name))
            steps.add(self.store(alias.asname or alias.name, value))
        return steps.finish()
