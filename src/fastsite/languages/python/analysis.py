"""Finds the scopes of a program, and the names that each binds and uses. It also refuses what cannot be translated."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any

from .doubts import DOUBT_ABOUT, Doubts
from .scopes import CLASS, FUNCTION, INLINE, Scope, annotations_of, lazy_parts_of, type_parameters_of
from .source import LAZY_ANNOTATIONS, MAX_DEPTH, Source

_FRAMES_FOR_A_LEVEL = 12  # more than the translator takes for any node


class Analysis:
    """Walks level by level, which takes no recursion and counts the depth for nothing."""

    def __init__(self, source: Source, body: list[ast.stmt]) -> None:
        self.source, self.doubts = source, Doubts(body)
        self.scopes: list[tuple[Scope, list[Any], int]] = []
        self.below: list[Any] = []
        self.depth = self.deepest = 0

    def run(self) -> None:
        for scope, nodes, depth in self.scopes:  # which grows
            self.walk(scope, nodes, depth)
        for scope, _, _ in reversed(self.scopes):
            self.doubts.is_total |= "__debug__" in scope.bound
            scope.close()
        self.source.frames = _FRAMES_FOR_A_LEVEL * (self.deepest + 5)

    def open(self, kind: str, parent: Scope | None, key: object, nodes: Iterable[Any]) -> Scope:
        scope = Scope(kind, parent, None if parent is None else parent.private)
        if parent is not None:
            parent.children[key] = scope
            if parent.mangles_only is not None:
                scope.mangles_only = parent.mangles_only
        self.scopes.append((scope, list(nodes), self.depth))
        return scope

    def open_annotations(self, kind: str, parent: Scope, key: object, nodes: Iterable[Any]) -> Scope:
        scope = self.open(kind, parent, key, nodes)
        scope.sees_class = parent.kind is CLASS or parent.sees_class
        return scope

    def open_unevaluated(self, annotations: list[ast.expr]) -> None:
        """Their names do not count, but they can still be wrong."""
        self.open(FUNCTION, None, None, [each for each in annotations if each.__class__ is not ast.Name])

    def open_function(self, parent: Scope, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Scope:
        scope = self.open(FUNCTION, parent, node, [node.body] if isinstance(node, ast.Lambda) else node.body)
        given = node.args
        names = [
            each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg) if each
        ]
        scope.bound.update(names)
        if len(scope.mangled(scope.bound)) < len(names):
            self.doubts.is_total = True
        scope.definition, scope.is_async = node, isinstance(node, ast.AsyncFunctionDef)
        return scope

    def walk(self, scope: Scope, level: list[Any], depth: int) -> None:
        use, bind, doubts = scope.free.add, scope.bound.add, self.doubts
        name, attribute, load, store = ast.Name, ast.Attribute, ast.Load, ast.Store
        while level:
            self.depth = depth = depth + 1
            self.below = below = []
            for node in level:
                cls = node.__class__
                if cls is name:
                    if node.ctx.__class__ is load:
                        use(node.id)
                    elif node.ctx.__class__ is store:
                        bind(node.id)
                    else:
                        self.bind_volatile(scope, node.id)
                elif cls is attribute and node.ctx.__class__ is load:
                    below.append(node.value)
                elif cls not in _LEAVES:
                    step = _STEPS.get(cls)
                    if step is None:
                        raise self.source.refusal(node, f"{cls.__name__} is not supported")
                    single, listed, action, doubt = step
                    for field in single:
                        below.append(getattr(node, field))
                    for field in listed:
                        below += getattr(node, field)
                    if action is not None:
                        action(self, scope, node)
                    if doubt is not None:
                        doubt(doubts, node, scope, depth)
            if depth > MAX_DEPTH and (deepest := [node for node in level if hasattr(node, "lineno")]):
                raise self.source.refusal(deepest[0], f"the code is nested more than {MAX_DEPTH} levels deep")
            level = below
        self.deepest = max(self.deepest, depth)
        if scope.annotated and LAZY_ANNOTATIONS and not self.source.annotations_are_text:
            nodes = [each.annotation for each in scope.annotated]
            self.open_annotations(FUNCTION, scope, "annotations", nodes)

    def bind_volatile(self, scope: Scope, name: str) -> None:
        scope.bound.add(name)
        scope.volatile |= {scope.mangle(name)}

    def function(self, scope: Scope, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        scope.bound.add(node.name)
        self.below += node.args.defaults + node.args.kw_defaults
        annotations = [each for _, each in annotations_of(node)]
        if annotations and self.source.annotations_are_text:
            self.open_unevaluated(annotations)
            annotations = []
        scope = self.type_parameters(scope, node, [] if LAZY_ANNOTATIONS else annotations)
        if LAZY_ANNOTATIONS and annotations:
            self.open_annotations(FUNCTION, scope, (node, "annotations"), annotations)
        self.open_function(scope, node)

    def lambda_(self, scope: Scope, node: ast.Lambda) -> None:
        self.below += node.args.defaults + node.args.kw_defaults
        self.open_function(scope, node)

    def class_(self, scope: Scope, node: ast.ClassDef) -> None:
        scope.bound.add(node.name)
        body = self.open(CLASS, self.type_parameters(scope, node, [*node.bases, *node.keywords]), node, node.body)
        body.private, body.mangles_only = node.name, None

    def type_alias(self, scope: Scope, node: Any) -> None:
        self.open_annotations(FUNCTION, self.type_parameters(scope, node, []), (node.value, "lazy"), [node.value])

    def type_parameters(self, scope: Scope, node: ast.AST, nodes: list[Any]) -> Scope:
        """The scope of a definition's type parameters, in which `nodes` are evaluated."""
        parameters = type_parameters_of(node)
        if not parameters:
            self.below += nodes
            return scope
        scope = self.open_annotations(INLINE, scope, (node, "type parameters"), nodes)
        scope.bound.update([parameter.name for parameter in parameters])
        if isinstance(node, ast.ClassDef):
            scope.private, scope.mangles_only = node.name, frozenset(scope.bound)
        for parameter in parameters:
            bounds, default = lazy_parts_of(parameter)
            for part in filter(None, [*bounds, default]):
                self.open_annotations(FUNCTION, scope, (part, "lazy"), [part])
        return scope

    def comprehension(self, scope: Scope, node: Any) -> None:
        self.below.append(node.generators[0].iter)
        self.depth += len(node.generators)  # each loop is inside the one before
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        for index, clause in enumerate(node.generators):
            parts += clause.target, clause.iter if index else None, *clause.ifs
        inner = self.open(FUNCTION if isinstance(node, ast.GeneratorExp) else INLINE, scope, node, parts)
        self.depth -= len(node.generators)
        inner.is_comprehension, inner.is_generator = True, isinstance(node, ast.GeneratorExp)
        if any(clause.is_async for clause in node.generators):
            self.await_(inner, node)

    def await_(self, scope: Scope, node: ast.AST) -> None:
        while scope.kind is INLINE and scope.parent is not None:
            scope = scope.parent
        scope.is_async = True

    def yield_(self, scope: Scope, node: ast.AST) -> None:
        scope.is_generator = True

    def named_expression(self, scope: Scope, node: ast.NamedExpr) -> None:
        scope.free.add(node.target.id)
        while scope.is_comprehension and scope.parent is not None:
            scope = scope.parent
        self.bind_volatile(scope, node.target.id)

    def annotated_assignment(self, scope: Scope, node: ast.AnnAssign) -> None:
        if node.simple or node.value is not None or not isinstance(node.target, ast.Name):
            self.below.append(node.target)
        else:
            self.doubts.nodes.append(node)
        if scope.kind is not FUNCTION:
            scope.annotated += (node,)
        if self.source.annotations_are_text or (LAZY_ANNOTATIONS and scope.kind is FUNCTION):
            self.open_unevaluated([node.annotation])
        elif not LAZY_ANNOTATIONS:
            self.below.append(node.annotation)

    def changed_attribute(self, scope: Scope, node: ast.Attribute) -> None:
        self.doubts.is_total |= node.attr == "__debug__"
        if node.ctx.__class__ is ast.Store and isinstance(node.value, ast.Name) and node.value.id == "self":
            owner = scope.parent
            while owner is not None and owner.kind is not CLASS:
                owner = owner.parent
            if owner is not None:
                owner.static_attributes |= {node.attr}

    def augmented_assignment(self, scope: Scope, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Attribute):  # which does not count among the static attributes
            self.doubts.is_total |= node.target.attr == "__debug__"
        self.below.append(node.target.value if isinstance(node.target, ast.Attribute) else node.target)

    def global_(self, scope: Scope, node: ast.Global) -> None:
        scope.globals = scope.globals.union(map(scope.mangle, node.names))

    def nonlocal_(self, scope: Scope, node: ast.Nonlocal) -> None:
        scope.nonlocals = scope.nonlocals.union(map(scope.mangle, node.names))
        outer = scope.parent
        while outer is not None:
            outer.volatile |= scope.nonlocals
            outer = outer.parent

    def import_(self, scope: Scope, node: ast.Import | ast.ImportFrom) -> None:
        names = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
        scope.bound.update(names)
        if getattr(node, "is_lazy", False):
            self.source.lazy_imports.update(names)

    def handler(self, scope: Scope, node: ast.ExceptHandler) -> None:
        if node.name is not None:
            self.bind_volatile(scope, node.name)

    def capture(self, scope: Scope, node: ast.MatchAs | ast.MatchStar | ast.MatchMapping) -> None:
        name = node.rest if isinstance(node, ast.MatchMapping) else node.name
        if name is not None:
            scope.bound.add(name)


_LEAVES = {type(None), ast.Constant, ast.Pass, ast.MatchSingleton}
_Action = Callable[[Analysis, Scope, Any], None]
# Every construct that is supported: the fields that belong to the same scope, starred if lists, and what else to do.
_CONSTRUCTS: list[tuple[str, str, _Action | None]] = [
    ("FunctionDef AsyncFunctionDef", "*decorator_list", Analysis.function),
    ("ClassDef", "*decorator_list", Analysis.class_),
    ("TypeAlias", "name", Analysis.type_alias),
    ("Lambda", "", Analysis.lambda_),
    ("ListComp SetComp DictComp GeneratorExp", "", Analysis.comprehension),
    ("Return Expr Starred keyword MatchValue", "value", None),
    ("Break Continue", "", None),
    ("Delete", "*targets", None),
    ("Assign", "*targets value", None),
    ("AugAssign", "value", Analysis.augmented_assignment),
    ("AnnAssign", "value", Analysis.annotated_assignment),
    ("NamedExpr", "value", Analysis.named_expression),
    ("For AsyncFor", "target iter *body *orelse", None),
    ("While If", "test *body *orelse", None),
    ("With AsyncWith", "*items *body", None),
    ("withitem", "context_expr optional_vars", None),
    ("Raise", "exc cause", None),
    ("Try TryStar", "*body *handlers *orelse *finalbody", None),
    ("ExceptHandler", "type *body", Analysis.handler),
    ("Assert", "test msg", None),
    ("Import ImportFrom", "", Analysis.import_),
    ("Global", "", Analysis.global_),
    ("Nonlocal", "", Analysis.nonlocal_),
    ("BoolOp JoinedStr TemplateStr", "*values", None),
    ("BinOp", "left right", None),
    ("UnaryOp", "operand", None),
    ("IfExp", "test body orelse", None),
    ("Dict", "*keys *values", None),
    ("Set List Tuple", "*elts", None),
    ("Await", "value", Analysis.await_),
    ("Yield YieldFrom", "value", Analysis.yield_),
    ("Compare", "left *comparators", None),
    ("Call", "func *args *keywords", None),
    ("FormattedValue Interpolation", "value format_spec", None),
    ("Attribute", "value", Analysis.changed_attribute),
    ("Subscript", "value slice", None),
    ("Slice", "lower upper step", None),
    ("Match", "subject *cases", None),
    ("match_case", "pattern guard *body", None),
    ("MatchSequence MatchOr", "*patterns", None),
    ("MatchMapping", "*keys *patterns", Analysis.capture),
    ("MatchClass", "cls *patterns *kwd_patterns", None),
    ("MatchAs", "pattern", Analysis.capture),
    ("MatchStar", "", Analysis.capture),
]
_STEPS = {
    getattr(ast, name): (
        [field for field in fields.split() if field[0] != "*"],
        [field[1:] for field in fields.split() if field[0] == "*"],
        action,
        DOUBT_ABOUT.get(name),
    )
    for names, fields, action in _CONSTRUCTS
    for name in names.split()
    if hasattr(ast, name)
}
