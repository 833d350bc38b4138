"""The ways to lower a node (for its value, its effects, a branch or the function's result), and conversions.

Nothing here calls itself on a child. A method yields the child's task instead, and the core's trampoline runs it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar

from .._fastsite import boolean, float32, float64, int64, uint64
from ..expr import Constant, Lambda, Node, Reducible, Variable, never, void
from ..expr.scopes import Scope
from ..expr.types import KIND_OF, is_assignable
from .emitter import DISCARD, LETTER_OF, RETURN, Destination, Emitter, Steps, Task

_Method = TypeVar("_Method", bound=Callable[..., Any])
_VALUES: dict[type, Callable[[Any, Any, Any], Task]] = {}
_BRANCHES: dict[type, Callable[[Any, Any, int, bool], Task]] = {}
_TAKE_DISCARD: set[type] = set()
_TAKE_RETURN: set[type] = set()


def lowers(*classes: type, discard: bool = False, returns: bool = False) -> Callable[[_Method], _Method]:
    """Marks the method `(node, destination)` for some nodes, and says whether it also takes DISCARD and RETURN.

    It must write its destination only when nothing can fail any more, since that may be a variable.
    """

    def register(method: _Method) -> _Method:
        _VALUES.update(dict.fromkeys(classes, method))
        _TAKE_DISCARD.update(classes if discard else ())
        _TAKE_RETURN.update(classes if returns else ())
        return method

    return register


def branches(cls: type) -> Callable[[_Method], _Method]:
    """Marks the method `(node, label, when)` that jumps on the truth of a node without making its value."""
    return lambda method: _BRANCHES.setdefault(cls, method)  # type: ignore[return-value]


class BaseLowering(Emitter):
    # Supplied by the layers above.
    leave_function: ClassVar[Callable[[Any, int], None]]

    def __init__(self, function: Lambda, scope: Scope, trace: object, volatile: set[Variable]) -> None:
        super().__init__()
        self.function, self.scope, self.trace = function, scope, trace
        # An operand is read from its variable's own register, unless a later operand assigns to that variable. Such
        # variables are found as they are met, and the function is then lowered again with them known.
        self.volatile = volatile
        self.store_count = 0
        self.last_stores: dict[int, tuple[int, Variable]] = {}
        # The registers of the variables that are sure to be set here, in the order that they became so.
        self.known: dict[int, None] = {}

    def value(self, node: Node, cls: type = object, destination: Destination = None) -> Task:
        """Lowers a node for its value as a `cls`, to which its type is assignable. Gives the register."""
        source = node.type
        if source is not cls and (source in LETTER_OF or cls in LETTER_OF or source is void or source is never):
            return self.converted(node, cls, destination)
        method = _VALUES.get(node.__class__)
        if method is None:
            node = core_of(node)
            method = _VALUES[node.__class__]
        return method(self, node, destination)

    def effect(self, node: Node) -> Task:
        if node.__class__ not in _VALUES:
            node = core_of(node)
        if node.__class__ in _TAKE_DISCARD:
            return _VALUES[node.__class__](self, node, DISCARD)
        return self.discarded(node)

    def discarded(self, node: Node) -> Steps:
        mark = self.objects, self.scalars
        yield self.value(node, node.type)
        self.clear_from(mark[0])
        self.objects, self.scalars = mark

    def put(self, node: Node, cls: type, destination: Destination) -> Task:
        """Lowers a node to any destination, DISCARD and RETURN included."""
        if destination is DISCARD:
            return self.effect(node)
        if destination is not RETURN:
            return self.value(node, cls, destination)
        if node.__class__ not in _VALUES:
            node = core_of(node)
        if node.__class__ in _TAKE_RETURN and node.type is not void and self.function.returns is not void:
            return _VALUES[node.__class__](self, node, RETURN)
        return self.returned(node)

    def returned(self, node: Node) -> Steps:
        mark = self.objects, self.scalars
        returns = self.function.returns
        if returns is void:
            yield self.effect(node)
            register = self.constant(None)
        elif is_assignable(node.type, returns):
            register = yield self.value(node)
        else:
            register = self.convert(mark, (yield self.value(node)), object, returns, None)
            register = self.convert(mark, register, returns, object, None)
        self.leave_function(register)
        self.objects, self.scalars = mark

    def branch(self, node: Node, label: int, when: bool) -> Task:
        """Jumps to `label` if the truth of the node is `when`."""
        if node.__class__ not in _VALUES:
            node = core_of(node)
        return _BRANCHES.get(node.__class__, BaseLowering.branch_on_value)(self, node, label, when)

    def branch_on_value(self, node: Node, label: int, when: bool) -> Steps:
        mark = self.objects, self.scalars
        cls = node.type if node.type in LETTER_OF else object
        self.jump_on((yield self.value(node, cls)), cls, label, when)
        self.objects, self.scalars = mark

    def jump_on(self, register: int, cls: type, label: int, when: bool) -> None:
        if cls not in LETTER_OF:
            self.emit(("jump_if" if when else "jump_unless", label, register))
        else:
            self.jump_on_comparison("ne", cls, register, self.zero(cls), label, when)

    def jump_on_comparison(self, op: str, cls: type, left: int, right: int, label: int, when: bool) -> None:
        if cls is uint64 or LETTER_OF[cls] == "F":
            outcomes = _OUTCOMES[op] if when else _OUTCOMES[op] ^ _EVERY_OUTCOME
            self.emit(("jump_uints" if cls is uint64 else "jump_floats", label, left, right, outcomes))
        else:
            name, swapped = _INTEGER_JUMPS[op if when else _OPPOSITES[op]]
            self.emit((name, label, right, left) if swapped else (name, label, left, right))

    def truth_value(self, node: Node, destination: Destination) -> Steps:
        """The value of a boolean node that is lowered as a branch."""
        destination = self.temporary(boolean) if destination is None else destination
        false, end = self.new_label(), self.new_label()
        yield self.branch(node, false, False)
        self.move(destination, self.constant(True, boolean), boolean)
        self.program += ("jump", end), ("label", false)
        self.move(destination, self.constant(False, boolean), boolean)
        self.emit(("label", end))
        return destination

    def operands(self, nodes: Iterable[Node], types: Iterable[type] = ()) -> Steps:
        """Evaluates nodes from left to right, as objects unless `types` says otherwise. Gives their registers."""
        registers, clocks, types = [], [], iter(types)
        for node in nodes:
            registers.append((yield self.value(node, next(types, object))))
            clocks.append(self.store_count)
        if clocks and clocks[0] != self.store_count:
            for register, clock in zip(registers, clocks, strict=True):
                self.check_unchanged(register, clock)
        return registers

    def check_unchanged(self, register: int, since: int) -> None:
        if register in self.last_stores and self.last_stores[register][0] > since:
            self.volatile.add(self.last_stores[register][1])

    def forget(self, count: int) -> None:
        """Code that might not have run proves no variable set."""
        while len(self.known) > count:
            self.known.popitem()

    def trace_event(self, event: str, argument: int | None = None) -> None:
        if self.trace is not None:
            self.emit(("trace", self.constant(event), self.constant(None) if argument is None else argument & ~1))

    def converted(self, node: Node, cls: type, destination: Destination, wrapping: bool = False) -> Steps:
        source = node.type
        mark = self.objects, self.scalars
        if source is void or source is never:
            yield self.effect(node)
            register, source = (self.constant(None), object) if source is void else (self.zero(cls), cls)
        elif isinstance(node, Constant) and cls is object:
            register, source = self.constant(node.value), object
        elif source in LETTER_OF and cls in LETTER_OF and not _conversion(source, cls, wrapping):
            return (yield self.value(node, source, destination))
        else:
            register = yield self.value(node, source)
        return self.convert(mark, register, source, cls, destination, wrapping)

    def convert(
        self,
        mark: tuple[int, int],
        register: int,
        source: type,
        target: type,
        destination: Destination,
        wrapping: bool = False,
    ) -> int:
        """Converts the value in a register, and frees the temporaries taken since `mark`."""
        steps = _conversion(source, target, wrapping)
        for index, (name, cls, operand) in enumerate(steps, 1):
            extra = () if operand is None else (self.constant(operand),) if name == "cast" else (operand,)
            register = self.result(mark, destination if index == len(steps) else None, cls, name, register, *extra)
        if steps or destination is None:
            return register
        self.objects, self.scalars = mark
        return self.move(destination, register, target)


def core_of(node: Node) -> Node:
    if not isinstance(node, Reducible):
        raise TypeError(f"cannot compile {node!r}: a node of one's own must be a subclass of expr.Reducible")
    return node.reduced


def _conversion(source: type, target: type, wrapping: bool) -> list[tuple[str, type, type | None]]:
    """The operations that convert one type to another, each with its result's type and its last operand."""
    if source is target:
        return []
    source_kind, target_kind = KIND_OF.get(source), KIND_OF.get(target)
    if target_kind is None:
        box = [] if source_kind is None else [("box_float" if source_kind == "f" else "box_int", object, source)]
        return [*box] if is_assignable(source, target) else [*box, ("cast", object, target)]
    if source_kind is None:
        return [("unbox_float" if target_kind == "f" else "unbox_int", target, target)]
    if target_kind == "f":
        widen = [] if source_kind == "f" else [("uint_to_float" if source is uint64 else "int_to_float", float64, None)]
        return [*widen, ("narrow_float32", target, None)] if target is float32 else [*widen]
    if source_kind == "f":
        return [("float_to_int", target, target)]
    if source is boolean or (source is not uint64 and target is int64):
        return []
    return [("wrap_int" if wrapping else "narrow_uint" if source is uint64 else "narrow_int", target, target)]


# The bits are the core's: less, equal, greater and unordered.
_OUTCOMES = {"lt": 1, "le": 3, "eq": 2, "ne": 13, "gt": 4, "ge": 6}
_EVERY_OUTCOME = 15
_OPPOSITES = {"lt": "ge", "le": "gt", "eq": "ne", "ne": "eq", "gt": "le", "ge": "lt"}
_INTEGER_JUMPS = {op: (f"jump_{op}", False) for op in ("lt", "le", "eq", "ne")}
_INTEGER_JUMPS |= {"gt": ("jump_lt", True), "ge": ("jump_le", True)}
