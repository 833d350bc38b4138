"""Lowers operators, conversions and type tests."""

from __future__ import annotations

from .._fastsite import boolean, float32, float64, int64, uint64
from ..expr import Binary, Constant, Convert, Logical, TypeIs, Unary, never
from ..expr.operators import COMPARISONS, IN_PLACE_FORM
from .emitter import LETTER_OF, Destination, Steps, Task
from .lower_base import branches, lowers
from .lower_variables import VariableLowering

_PLAIN_FORM = {in_place: plain for plain, in_place in IN_PLACE_FORM.items()}
_TESTS = {*COMPARISONS, "is_", "is_not"}
_NO_WIDER_THAN_OPERANDS = {"and_", "or_", "xor", "mod", "rshift"}


def _operand_type(node: Binary) -> type:
    left, right = node.left.type, node.right.type
    if left is never or right is never:
        left = right = right if left is never else left
    return left if left in LETTER_OF and right in LETTER_OF else object


def _typed_operation(op: str, cls: type) -> str:
    if op in ("and_", "or_", "xor"):
        return f"{op.rstrip('_')}_int"
    if op in ("wrapping_add", "wrapping_sub", "wrapping_mul"):
        return op
    return f"{op}_float" if LETTER_OF[cls] == "F" else f"{op}_uint" if cls is uint64 else f"{op}_int"


class OperatorLowering(VariableLowering):
    @lowers(Binary)
    def lower_binary(self, node: Binary, destination: Destination) -> Task:
        if node.type is boolean and node.op in _TESTS:
            return self.truth_value(node, destination)
        return self.operate(node, destination)

    def operate(self, node: Binary, destination: Destination, label: int | None = None, when: bool = True) -> Steps:
        """With a label, the operator is a test, and this jumps on it."""
        mark = self.objects, self.scalars
        op, cls = node.op, object if node.type is object else _operand_type(node)
        left = yield self.value(node.left, cls)
        clock = self.store_count
        right = yield self.value(node.right, cls)
        if clock != self.store_count:
            self.check_unchanged(left, clock)
        if label is not None:
            if cls is object:
                self.emit(("jump_if_same" if when == (op == "is_") else "jump_unless_same", label, left, right))
            else:
                self.jump_on_comparison(op, cls, left, right, label, when)
            self.objects, self.scalars = mark
            return None
        if cls is object:
            return self.result(mark, destination, node.type, op.rstrip("_"), left, right)
        return self.compute(mark, _PLAIN_FORM.get(op, op), cls, left, right, destination)

    def compute(
        self, mark: tuple[int, int], op: str, cls: type, left: int, right: int, destination: Destination
    ) -> int:
        if op == "truediv" and LETTER_OF[cls] == "I":
            # Python rounds the exact quotient, which converting each operand first would not do.
            left, right = (
                self.convert((self.objects, self.scalars), each, cls, object, None) for each in (left, right)
            )
            quotient = self.result(mark, None, object, "truediv", left, right)
            return self.convert(mark, quotient, object, float64, destination)
        divisor = self.integer_in(right) if op in ("floordiv", "mod") else None
        if divisor is not None and divisor > 0 and divisor.bit_count() == 1:
            op, operand = ("and_", divisor - 1) if op == "mod" else ("rshift", divisor.bit_length() - 1)
            right = self.constant(operand, cls)
        name = _typed_operation(op, cls)
        if op in _NO_WIDER_THAN_OPERANDS and cls is not float32:
            return self.result(mark, destination, cls, name, left, right)
        return self.narrowed(mark, destination, cls, op.startswith("wrapping"), name, left, right)

    def narrowed(
        self, mark: tuple[int, int], destination: Destination, cls: type, wrapping: bool, name: str, *operands: int
    ) -> int:
        """Emits an operation on 64 bits, and brings its result into the range of `cls`."""
        if cls is int64 or cls is uint64 or cls is float64:
            return self.result(mark, destination, cls, name, *operands)
        wide = float64 if cls is float32 else int64
        return self.convert(mark, self.result(mark, None, wide, name, *operands), wide, cls, destination, wrapping)

    @branches(Binary)
    def branch_on_binary(self, node: Binary, label: int, when: bool) -> Task:
        if node.type is boolean and node.op in _TESTS:
            return self.operate(node, None, label, when)
        return self.branch_on_value(node, label, when)

    @lowers(Unary)
    def lower_unary(self, node: Unary, destination: Destination) -> Steps:
        op, cls = node.op, node.type
        if cls is boolean:
            return (yield self.truth_value(node, destination))
        mark = self.objects, self.scalars
        on_object = cls is object or op == "len"
        operand = yield self.value(node.operand, object if on_object else cls)
        if on_object:
            return self.result(mark, destination, cls, op, operand)
        if op == "pos" or (op == "abs" and cls is uint64):
            return self.convert(mark, operand, cls, cls, destination)
        if LETTER_OF[cls] == "F":
            return self.result(mark, destination, cls, f"{op}_float", operand)
        if op == "abs":
            return self.narrowed(mark, destination, cls, False, "abs_int", operand)
        if op == "invert":
            return self.compute(mark, "xor", cls, operand, self.constant(cls.wrap(-1), cls), destination)  # type: ignore[attr-defined]
        return self.compute(mark, op.replace("neg", "sub"), cls, self.zero(cls), operand, destination)

    @branches(Unary)
    def branch_on_unary(self, node: Unary, label: int, when: bool) -> Steps:
        if node.type is boolean:
            yield self.branch(node.operand, label, when == (node.op == "truth"))
        else:
            yield self.branch_on_value(node, label, when)

    @branches(Constant)
    def branch_on_constant(self, node: Constant, label: int, when: bool) -> Task:
        if type(node.value) is not bool:
            return self.branch_on_value(node, label, when)
        if node.value == when:
            self.emit(("jump", label))
        return None

    @lowers(Logical)
    def lower_logical(self, node: Logical, destination: Destination) -> Steps:
        cls, outer = node.type, (self.objects, self.scalars)
        result, end = self.temporary(cls), self.new_label()
        yield self.value(node.left, cls, result)
        if node.op == "coalesce":
            self.emit(("jump_unless_same", end, result - 1, self.constant(None)))
        else:
            self.jump_on(result - 1, cls, end, node.op == "or_else")
        known = len(self.known)
        yield self.value(node.right, cls, result)
        self.forget(known)
        self.emit(("label", end))
        return self.convert(outer, result, cls, cls, destination)

    @branches(Logical)
    def branch_on_logical(self, node: Logical, label: int, when: bool) -> Steps:
        if node.op == "coalesce":
            return (yield self.branch_on_value(node, label, when))
        decisive = node.op == "or_else"
        skip = label if decisive == when else self.new_label()
        yield self.branch(node.left, skip, decisive)
        known = len(self.known)
        yield self.branch(node.right, label, when)
        self.forget(known)
        if skip != label:
            self.emit(("label", skip))

    @lowers(Convert)
    def lower_convert(self, node: Convert, destination: Destination) -> Steps:
        if node.type is boolean and node.operand.type in LETTER_OF:
            return (yield self.truth_value(node.operand, destination))
        return (yield self.converted(node.operand, node.type, destination, node.wrapping))

    @lowers(TypeIs)
    def lower_type_is(self, node: TypeIs, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        operands = yield self.operands((node.operand, node.classes))
        return self.result(mark, destination, boolean, "is_exactly" if node.exact else "is_instance", *operands)
