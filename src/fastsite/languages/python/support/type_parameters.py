"""Makes type parameters and aliases whose bounds, defaults and values are evaluated on demand.

Only CPython's bytecode can make these. So a `type` statement of the same shape serves as their constructor: it holds
their names, and in place of each expression a call of the guest's own function.
"""

from __future__ import annotations

import ast
from functools import lru_cache
from itertools import count
from types import CodeType, FunctionType
from typing import Any, Generic, TypeVarTuple, Unpack

__guest_helpers__ = True
# The class of a parameter's node, its name, whether it has constraints, how many or else bounds, and if a default.
Shape = tuple[str, str, bool, int, bool]


def make_alias(namespace: dict[str, object], qualname: str, shapes: tuple[Shape, ...], *thunks: object) -> object:
    return FunctionType(_constructor(qualname, shapes), namespace)(thunks)


@lru_cache(maxsize=256)
def _constructor(qualname: str, shapes: tuple[Shape, ...]) -> CodeType:
    numbers, syntax = count(), vars(ast)
    outer, _, name = qualname.rpartition(".")

    def call() -> ast.expr:
        return ast.Call(ast.Subscript(ast.Name(".thunks", ast.Load()), ast.Constant(next(numbers)), ast.Load()), [], [])

    parameters = []
    for kind, parameter, is_constrained, bound_count, has_default in shapes:
        bounds = [call() for _ in range(bound_count)]
        parts = (
            {"bound": ast.Tuple(bounds, ast.Load()) if is_constrained else bounds[0]}
            if is_constrained or bounds
            else {}
        )
        parameters.append(syntax[kind](parameter, **parts, **({"default_value": call()} if has_default else {})))
    module: Any = ast.parse("def make(thunks): return")
    function = module.body[0]
    function.args.args[0].arg, function.body[0].value = ".thunks", ast.Name(name, ast.Load())
    function.body.insert(0, syntax["TypeAlias"](ast.Name(name, ast.Store()), parameters, call()))
    code = compile(ast.fix_missing_locations(module), "<type parameters>", "exec", dont_inherit=True)
    return _moved(next(each for each in code.co_consts if isinstance(each, CodeType)), outer and f"{outer}.")


def _moved(code: CodeType, prefix: str) -> CodeType:
    """From 3.15, an alias takes its qualified name from the code of its value."""
    constants = tuple([_moved(each, prefix) if isinstance(each, CodeType) else each for each in code.co_consts])
    return code.replace(co_consts=constants, co_qualname=prefix + code.co_qualname.removeprefix("make.<locals>."))


def generic_base(parameters: tuple[Any, ...]) -> object:
    unpacked = tuple([Unpack[each] if isinstance(each, TypeVarTuple) else each for each in parameters])
    return Generic[unpacked]  # type: ignore[index]
