"""The code of a lambda: what the interpreter asks of the compiler, when it first needs it."""

from __future__ import annotations

from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from .._fastsite import Function, boolean, uint64
from ..expr import Cell, Lambda, Span, void
from .emitter import Local
from .errors import PYTHON_ERRORS, Errors
from .frame_locals import UNSET
from .lowering import lower
from .stubs import signature_stub, span_of
from .tiering.settings import Policy
from .tiering.tiered_code import TieredCode

# A typed register that holds no float reads as a signed integer.
_FROM_REGISTER: dict[type, Any] = {boolean: bool, uint64: uint64.wrap}
Place = tuple[str, Span | None, Local | None] | None


class GuestFrame(NamedTuple):
    """A running compiled function, as it was at one moment."""

    function: Function
    span: Span
    locals: dict[str, Any]
    """The variables that are in scope and set, but for those whose names start with a dot. It is a copy."""

    @property
    def name(self) -> str:
        return str(self.function.tree.name)

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.line


def locals_at(place: Place) -> Iterator[Local]:
    """The variables in scope, innermost first."""
    local = place and place[2]
    while local is not None:
        yield local
        local = local.previous


def _content_of(cell: object) -> Any:
    return cell.cell_contents if isinstance(cell, Cell) and cell != Cell() else UNSET


class LambdaCode(TieredCode):
    __slots__ = ("_signature", "errors", "tree")

    def __init__(self, tree: Lambda, free_count: int, trace: object) -> None:
        super().__init__()
        self.tree = tree
        self.errors: Errors = PYTHON_ERRORS
        self._signature: CodeType | None = None

    def __repr__(self) -> str:
        return f"<code {self.tree.name}>"

    def lower(self) -> None:
        lower(self.tree, self, self.inner)
        self.begin_tiering()

    def inner(self, tree: Lambda, free_count: int) -> LambdaCode:
        """The code of a lambda inside this one."""
        code = type(self)(tree, free_count, self.trace)
        code.errors, code.policy = self.errors, self.policy
        return code

    def describe(self, name: str) -> object:
        tree = self.tree
        if name == "__annotations__":
            types = {each.name: each.type for each in tree.parameters} | {"return": tree.returns}
            return {key: None if cls is void else cls for key, cls in types.items() if cls is not object}
        if name == "__code__":
            self._signature = self._signature or signature_stub(tree)
            return self._signature
        return {
            "tree": tree,
            "__name__": tree.name,
            "__qualname__": tree.qualname or tree.name,
            "__doc__": tree.doc,
        }.get(name)

    def _span(self, place: Place) -> Span:
        return (place and place[1]) or span_of(self.tree)

    def unset_error(self, place: Place, number: int, in_closure: bool) -> BaseException:
        wanted = (True, number) if in_closure else (False, 2 * number)
        name = next(
            (each.name for each in locals_at(place) if (each.storage == "closure", each.register) == wanted), "?"
        )
        return self.errors.unset_variable(name, in_closure)

    def snapshot(self, place: Place, function: Function, registers: dict[int, Any]) -> GuestFrame:
        values = self.variables(place, function, registers)
        return GuestFrame(
            function, self._span(place), {name: each for name, each in values.items() if each is not UNSET}
        )

    def variables(self, place: Place, function: Function, registers: dict[int, Any]) -> dict[str, Any]:
        """The values of the visible variables, or UNSET, in Python's order: those of the closure come last."""
        values: dict[str, Any] = {}
        shared: dict[str, Any] = {}
        for local in reversed(list(locals_at(place))):
            if local.name.startswith("."):
                continue
            if local.storage == "closure":
                shared[local.name] = _content_of((function.__closure__ or ())[local.register])
                continue
            shared.pop(local.name, None)
            value = registers.get(local.register >> 1, UNSET)
            if local.storage == "cell":
                value = _content_of(value)
            elif local.type in _FROM_REGISTER:
                value = _FROM_REGISTER[local.type](value)
            values[local.name] = value
        return values | shared

    def reduce(self, function: Function, attributes: dict[str, Any]) -> tuple[Any, ...] | str:
        from .pickling import reduce_function

        return reduce_function(function, self, attributes)

    def explain(self) -> str:
        from .explaining import explain_code

        return explain_code(self)


def function_of(
    tree: Lambda,
    cells: tuple[Cell, ...],
    trace: object,
    errors: Errors = PYTHON_ERRORS,
    globals: Any = None,
    builtins: object = None,
    *,
    policy: Policy | None = None,
) -> Function:
    code = LambdaCode(tree, len(cells), trace)
    code.errors, code.policy = errors, policy
    return Function(code, cells, globals, builtins)
