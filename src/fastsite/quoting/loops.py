"""Translates a `for` over a range or an array to a counted loop, with no iterator."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from .. import expr as E
from .._fastsite import Array, int64, uint64
from ..expr.types import KIND_OF, element_type
from ..languages.python.base import Steps
from ..languages.python.operations import boxed
from .arithmetic import Number, any_int, of_its_type
from .variables import VariableTranslator

_ZERO, _ONE = (Number(E.constant(each), each, each, is_literal=True) for each in (0, 1))


class Counting(NamedTuple):
    """A loop that, while `test` holds, takes `item`, runs its body and then `advance`."""

    test: E.Node
    item: E.Node
    advance: tuple[E.Node, ...]


def indexable(sequence: Any, cls: Any) -> Any:
    """What a loop may index, in place of iterating over an instance of a subclass. Pickles refer to this by name."""
    is_usual = all(
        getattr(type(sequence), name) is getattr(cls, name) for name in ("__iter__", "__getitem__", "__len__")
    )
    return sequence if is_usual else cls(iter(sequence))


def _turns(first: E.Node, last: E.Node, stride: E.Node) -> E.Node:
    """How many strides from `first` fall short of `last`. Unsigned arithmetic has room for any of them."""
    distance, stride = (E.convert(each, uint64, wrapping=True) for each in (E.wrapping_sub(last, first), stride))
    return E.condition(E.lt(first, last), E.add(E.floordiv(E.sub(distance, 1), stride), 1), 0)


class StaticTranslator(VariableTranslator):
    """The translator of quoted functions, as a whole."""

    def visit_For(self, node: ast.For | ast.AsyncFor) -> E.Node:
        steps = Steps()
        way = self.way_over(node, steps) if self.quotation.is_static and isinstance(node, ast.For) else None
        if way is None:
            return super().visit_For(node)
        end, again, mark = E.LabelTarget("break"), E.LabelTarget("continue"), len(self.known)
        item = way.item if isinstance(way, Counting) else self.note(any_int(steps.temporary()))
        turn = [self.at(node.target, self.assign(node.target, item)), self.loop_body(node.body, (end, again))]
        self.forget(mark)
        ending = self.ending(node.orelse, end)
        if not isinstance(way, Counting):
            assert isinstance(item, E.Variable)
            test = self.at(node.iter, E.Advance(steps.copy(E.Unary("iter", way)), item))
            return steps.finish(E.Loop(E.Conditional(test, E.block(*turn), ending, E.void), end, again))
        # The interpreter runs a count and a loop's edge as one, but a `continue` would skip a count that came last.
        place = 1 if any(isinstance(each, ast.Continue) for each in ast.walk(node)) else 2
        turn[place:place] = way.advance
        return steps.finish(E.Loop(E.Conditional(way.test, E.block(*turn), ending, E.void), end, again))

    def way_over(self, node: ast.For, steps: Steps) -> Counting | E.Node | None:
        function, arguments = self.plain_call(node.iter)
        if function is range and 1 <= len(arguments) <= 3:
            return self.over_range(node, self.items(arguments), steps)
        sequence = self.visit(node.iter)
        return self.over_sequence(node, sequence, steps) if element_type(sequence.type) else None

    def over_sequence(self, node: ast.For, sequence: E.Node, steps: Steps) -> Counting:
        cls, held = sequence.type, steps.copy(sequence)
        usual = E.assign(held, E.convert(E.call(indexable, held, cls), cls))
        steps.add(E.if_(E.not_(E.type_is(held, cls, exact=True)), self.at(node.iter, usual)))
        index = steps.temporary(int64)
        length = steps.copy(E.length(held)) if issubclass(cls, Array) else E.length(held)
        return Counting(E.lt(index, length), E.Index(held, index), (E.update("add", index, 1),))

    def over_range(self, node: ast.For, values: list[E.Node], steps: Steps) -> Counting | E.Node:
        """Or else the range itself, if its bounds might not fit 64 bits."""
        numbers = [self.number_in(value) for value in values]
        name = self.names.scope.mangle(node.target.id) if isinstance(node.target, ast.Name) else ""
        target = self.declared.get(name, object)
        if (KIND_OF.get(target, "?") not in "iu" or target is uint64) and not all(map(_is_countable, numbers)):
            return self.at(node.iter, self.invoke(E.constant(range), values))
        bounds = [self.bound(node, value, steps) for value in values]
        start, stop, step = {1: (_ZERO, *bounds, _ONE), 2: (*bounds, _ONE), 3: bounds}[len(bounds)]
        count = steps.copy(start.to(int64))
        low = start.low if step.low > 0 else min(start.low, stop.low + 1)
        high = start.high if step.high < 0 else max(start.high, stop.high - 1)
        self.note(Number(count, low, max(low, high)))
        last, stride = stop.to(int64), step.to(int64)
        # The count goes one stride past its last value, so there must be room for that.
        if step.low > 0 and stop.high - 1 + step.high <= int64.max:
            return Counting(E.lt(count, last), count, (E.update("add", count, stride),))
        if step.high < 0 and stop.low + 1 + step.low >= int64.min:
            return Counting(E.gt(count, last), count, (E.update("add", count, stride),))
        turns = _turns(last, count, E.wrapping_neg(stride))
        if step.high >= 0:
            turns = (
                _turns(count, last, stride)
                if step.low > 0
                else E.condition(E.gt(stride, 0), _turns(count, last, stride), turns)
            )
        if step.low <= 0 <= step.high:
            steps.add(E.if_(E.eq(stride, 0), self.at(node.iter, E.call(range, 0, 0, 0))))  # which raises
        left = steps.copy(turns)
        return Counting(
            E.ne(left, 0), count, (E.update("wrapping_sub", left, 1), E.update("wrapping_add", count, stride))
        )

    def bound(self, node: ast.For, value: E.Node, steps: Steps) -> Number:
        """Evaluates an argument of `range`, and keeps it from the loop's own assignments."""
        number = self.number_in(value)
        if number is None or number.is_float:
            return of_its_type(steps.copy(self.at(node.iter, E.Convert(boxed(value), int64))))
        if number.is_literal and number.fits(int64):
            return number
        held = steps.copy(self.at(node.iter, number.to(int64)))
        return Number(held, max(number.low, int64.min), min(number.high, int64.max))


def _is_countable(number: Number | None) -> bool:
    unboxed = None if number is None or number.is_float else number.unboxed
    return unboxed is not None and unboxed.type is int64
