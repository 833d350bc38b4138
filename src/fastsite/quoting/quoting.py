"""`quote`: a Python function, some text or a syntax tree, as an expression tree."""

from __future__ import annotations

import ast
import contextlib
import re
import sys
from collections import ChainMap
from collections.abc import Iterable, Mapping
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from .. import expr as E
from .._fastsite import Function as CompiledFunction
from ..expr.reducible import bind_cells
from ..expr.scopes import scope_of
from ..languages.python import translate_function
from ..languages.python.functions import Function
from ..overloads.scopes import Scope
from .annotations import is_static
from .loops import StaticTranslator
from .quotation import Quotation
from .scattering import scattered
from .sources import Definition, definition_of


class Quotable:
    """A definition, and all that it takes from around it. It can be translated many times."""

    def __init__(self, definition: Definition, namespace: E.Namespace) -> None:
        self.definition, self.namespace = definition, namespace
        self.outer: dict[str, E.Variable] = {}
        self.annotations: dict[str, Any] = {}
        self.defaults: dict[str, E.Node] = {}
        self.names: ChainMap[str, Any] = ChainMap({}, namespace.variables, namespace.builtins)

    @classmethod
    def of(cls, function: Any, definition: Definition | None = None) -> Quotable:
        definition = definition or definition_of(function)
        self = cls(definition, E.Namespace(function.__globals__, function.__builtins__))
        code, cells = function.__code__, function.__closure__ or ()
        self.outer = {name: E.Variable(name, object, cell) for name, cell in zip(code.co_freevars, cells, strict=True)}
        # An annotation may name a variable of an enclosing function that is not in the closure.
        wanted = _annotation_words(definition.node)
        self.names.update({name: value for name, value in Scope(function).local_names().items() if name in wanted})
        for name, variable in self.outer.items():
            assert variable.cell is not None
            self.names[name] = None if variable.cell == E.Cell() else variable.cell.cell_contents
        if not hasattr(function, "__wrapped__"):  # whose annotations it has been given
            self.annotations = _evaluated_annotations(function)
        self.defaults = _defaults_of(function)
        return self

    def names_in_annotations(self) -> dict[str, Any]:
        """A function's code does not mention these, so a copy of it does not bring them along."""
        words = sorted(_annotation_words(self.definition.node))
        return {name: self.names[name] for name in words if name in self.names}

    def quotation(self, wrapping: bool) -> Quotation:
        quotation = Quotation(self.names, self.definition.module_names | self.outer.keys(), wrapping)
        quotation.annotations = self.annotations
        return quotation

    def translate(self, quotation: Quotation, outer: Mapping[str, E.Variable] | None = None) -> E.Lambda:
        definition = self.definition
        translate = partial(
            translate_function,
            definition.node,
            definition.filename,
            outer={**self.outer, **(outer or {})},
            class_name=definition.class_name,
            qualname=definition.qualname,
            lazy=False,
            annotations_are_text=definition.annotations_are_text,
            translator=partial(StaticTranslator, quotation=quotation),  # type: ignore[arg-type]
        )
        while True:
            quotation.has_learned, was_static = False, quotation.is_static
            tree = translate()
            if not quotation.has_learned and quotation.is_static == was_static:
                break
        if quotation.is_static and not any(map(_needs_whole_variables, ast.walk(definition.node))):
            tree = scattered(tree)
        return _settled(tree, self.defaults, self.namespace)


def _settled(tree: E.Lambda, defaults: dict[str, E.Node], namespace: E.Namespace, old: object = None) -> E.Lambda:
    """Gives a lambda its defaults, and the globals in it a namespace in place of `old`."""

    def settle(part: E.Part) -> E.Part:
        match part:
            case E.Global(name, found) if found is old:
                return E.Global(name, namespace)
            case E.Lambda(globals=found) if found is old:
                return part.replace(globals=namespace)
            case E.Block((only,), ()):
                return only
        return part

    if defaults:
        tree = tree.replace(defaults=tuple([defaults.get(each.name) for each in tree.parameters]))
    return E.rewrite(tree, settle)  # type: ignore[return-value]


def _defaults_of(function: Any) -> dict[str, E.Node]:
    code = function.__code__
    values = dict(
        zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False)
    )
    return {name: E.Constant(value) for name, value in (values | (function.__kwdefaults__ or {})).items()}


def _needs_whole_variables(node: ast.AST) -> bool:
    return isinstance(node, ast.NamedExpr) or getattr(node, "id", None) in ("locals", "vars", "dir", "eval", "exec")


def words_in(annotation: ast.expr | None) -> list[str]:
    """Those that could be names, inside a string too."""
    return [] if annotation is None else re.findall(r"\w+", ast.unparse(annotation))


def _annotation_words(definition: Function) -> set[str]:
    nodes = ast.walk(definition)
    return {word for each in nodes for word in words_in(getattr(each, "annotation", getattr(each, "returns", None)))}


def _evaluated_annotations(function: Any) -> dict[str, Any]:
    annotations = {}
    # From 3.14 they are evaluated now, and that may fail where it would not later.
    with contextlib.suppress(Exception):
        annotations = function.__annotate__(1) if sys.version_info >= (3, 14) else function.__annotations__
    return {name: each for name, each in annotations.items() if not isinstance(each, str)}


def _parse_text(text: str, filename: str) -> ast.Module:
    """It may be indented as a whole. Taking the indentation off would change strings that span lines."""
    text = text.removeprefix("\ufeff")
    try:
        return ast.parse(text, filename)
    except IndentationError as error:
        try:
            (block,) = ast.increment_lineno(ast.parse(f"if 1:\n{text}", filename), -1).body
        except (SyntaxError, ValueError):
            raise error from None
        return ast.Module(block.body, [])  # type: ignore[attr-defined]


def _definition_in(source: str | ast.AST, parameters: list[str] | None, filename: str) -> Function:
    """A `def` or a lambda stands for itself. Anything else is the body of a function."""
    tree: Any = _parse_text(source, filename) if isinstance(source, str) else source
    body = getattr(tree, "body", None) if isinstance(tree, ast.mod) else tree
    body = [
        ast.Expr(each) if isinstance(each, ast.expr) else each for each in (body if isinstance(body, list) else [body])
    ]
    if not body or not all(isinstance(each, ast.stmt) for each in body):
        raise ValueError("there is nothing to quote: the source has no expression or statement")
    last = body[-1].value if isinstance(body[-1], ast.Expr) else body[-1]
    if len(body) == 1 and isinstance(last, Function) and parameters is None:
        definition = last
    else:
        arguments = ast.arguments([], [ast.arg(name) for name in parameters or ()], None, [], [], None, [])
        if len(body) == 1 and isinstance(last, ast.expr):
            definition = ast.Lambda(arguments, last)
        else:
            body[-1] = ast.copy_location(ast.Return(last), last) if isinstance(last, ast.expr) else last
            definition = ast.parse("def quoted(): pass").body[0]  # type: ignore[assignment]
            definition.args, definition.body = arguments, body
    module = ast.Module([ast.Expr(definition) if isinstance(definition, ast.Lambda) else definition], [])
    compile(ast.fix_missing_locations(module), filename, "exec", dont_inherit=True)  # only for its SyntaxErrors
    return definition


def _quotable_in(source: str | ast.AST, parameters: Any, globals: dict[str, Any] | None, filename: str) -> Quotable:
    if isinstance(parameters, str):
        parameters = parameters.replace(",", " ").split()
    names = None if parameters is None else list(parameters)
    for name in names or ():
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"the name of a parameter must be an identifier, not {name!r}")
    node = _definition_in(source, names, filename)
    quotable = Quotable(Definition(node, filename), E.Namespace({} if globals is None else globals))
    if isinstance(parameters, Mapping):
        quotable.annotations = {name: cls for name, cls in parameters.items() if is_static(cls)}
    given, no_parameters = node.args, ast.arguments([], [], None, [], [], None, [])
    positional = zip(reversed(given.posonlyargs + given.args), reversed(given.defaults), strict=False)
    for parameter, default in (*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True)):
        if default is not None:
            thunk = ast.copy_location(ast.Lambda(no_parameters, default), default)
            alone = Quotable(Definition(thunk, filename), quotable.namespace)
            quotable.defaults[parameter.arg] = alone.translate(alone.quotation(wrapping=False)).force()
    return quotable


def check_is_function(function: object, user: str, others: str = "") -> None:
    if isinstance(function, MethodType):
        raise TypeError(f"{user} takes a function, not the bound method {function.__qualname__}: pass its __func__")
    if type(function) not in (FunctionType, CompiledFunction):
        raise TypeError(f"{user} takes {others}a function that is written in Python, not {function!r}")


def _quote_function(function: Any, wrapping: bool) -> E.Lambda:
    check_is_function(function, "quote()", "text, an ast node or ")
    is_compiled = type(function) is CompiledFunction
    # One that has been quoted already, or is from another language, stands for its own tree.
    if is_compiled and function.tree.globals is not None:
        return _tree_of(function)
    try:
        quotable = Quotable.of(function)
    except OSError:
        if is_compiled:
            return _tree_of(function)
        raise
    return quotable.translate(quotable.quotation(wrapping))


def _tree_of(function: CompiledFunction) -> E.Lambda:
    tree, defaults = function.tree, _defaults_of(function)
    bound: Any = bind_cells(tree.replace(defaults=()), scope_of(tree).free, *function.__closure__ or ())
    namespace = E.Namespace(function.__globals__, function.__builtins__)
    return _settled(bound, defaults, namespace, tree.globals)


def quote(
    source: Any,
    parameters: Iterable[str] | Mapping[str, Any] | None = None,
    *,
    globals: dict[str, Any] | None = None,
    filename: str = "<quote>",
    positions: bool = True,
    wrapping: bool = False,
) -> E.Lambda:
    """A Python function as a tree, which shares the function's closure and globals.

    The source may also be text or an `ast` node: a lambda, a `def`, or the body of a function of `parameters`, which
    are names or a mapping of names to types. Its free names are those of `globals`. Without `positions` the tree has
    no `At` nodes, and is simpler to match. With `wrapping`, arithmetic on integer value types wraps and does not raise.
    """
    if isinstance(source, str | ast.AST):
        quotable = _quotable_in(source, parameters, globals, filename)
        tree = quotable.translate(quotable.quotation(wrapping))
    elif parameters is not None or globals is not None:
        raise TypeError("a function has its own parameters and globals: those of quote() are for text and ast nodes")
    else:
        tree = _quote_function(source, wrapping)
    return tree if positions else E.rewrite(tree, lambda part: part.body if isinstance(part, E.At) else part)  # type: ignore[return-value]
