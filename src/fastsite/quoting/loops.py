"""Translates a `for` over a range or an array to a counted loop, with no iterator."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from .. import expr as E
from .._fastsite import Array, Vector, int64, uint64
from ..expr.types import KIND_OF, element_type
from ..languages.python.base import Steps
from .arithmetic import Number, any_int
from .variables import VariableTranslator

# Given what to do with each item, and the labels for `break` and `continue`, this makes the loop.
LoopMaker = Callable[[Callable[[E.Node], E.Node], E.LabelTarget | None, E.LabelTarget], E.Node]


def indexable(sequence: Any, cls: Any) -> Any:
    """What a loop may index in place of iterating over an instance of a subclass. Pickled trees refer to this by name."""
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
        make = self.loop_maker(node, steps) if self.quotation.is_static and isinstance(node, ast.For) else None
        if make is None:
            return super().visit_For(node)
        end, again = E.LabelTarget("break"), E.LabelTarget("continue")

        def turn(item: E.Node) -> E.Node:
            mark = len(self.known)
            body = E.block(
                self.at(node.target, self.assign(node.target, item)), self.loop_body(node.body, (end, again))
            )
            self.forget(mark)
            return body

        loop = make(turn, None if node.orelse else end, again)
        return steps.finish(E.Loop(E.block(loop, self.ending(node.orelse, end)), end) if node.orelse else loop)

    def loop_maker(self, node: ast.For, steps: Steps) -> LoopMaker | None:
        function, arguments = self.plain_call(node.iter)
        if function is range and 1 <= len(arguments) <= 3:
            return self.over_range(node, self.items(arguments), steps)
        sequence = self.visit(node.iter)
        return self.over_sequence(node, sequence, steps) if element_type(sequence.type) else None

    def over_sequence(self, node: ast.For, sequence: E.Node, steps: Steps) -> LoopMaker:
        cls, held, index = sequence.type, steps.copy(sequence), steps.temporary(int64)
        usual = E.assign(held, E.convert(E.call(indexable, held, cls), cls))
        steps.add(E.if_(E.not_(E.type_is(held, cls, exact=True)), self.at(node.iter, usual)))
        if issubclass(cls, Array):
            return lambda turn, *labels: E.ForRange(
                index, E.constant(0, int64), E.length(held), turn(E.Index(held, index)), *labels
            )
        assert issubclass(cls, Vector)
        item = E.Index(held, E.update("add", index, 1, post=True))
        return lambda turn, *labels: E.While(E.lt(index, E.length(held)), turn(item), *labels)

    def over_range(self, node: ast.For, values: list[E.Node], steps: Steps) -> LoopMaker:
        numbers = [self.number_in(value) for value in values]
        target = (
            self.declared.get(self.names.scope.mangle(node.target.id)) if isinstance(node.target, ast.Name) else None
        )
        is_declared = KIND_OF.get(target or object, "?") in "iu" and target is not uint64
        if not is_declared and not all(map(_is_countable, numbers)):
            item = steps.temporary()
            self.note(any_int(item))
            iterable = self.at(node.iter, self.invoke(E.constant(range), values))
            return lambda turn, *labels: E.For(item, iterable, turn(item), *labels)
        bounds = [
            self.at(
                node.iter,
                number.to(int64) if number and not number.is_float else E.Convert(E.convert(value, object), int64),
            )
            for value, number in zip(values, numbers, strict=True)
        ]
        count = steps.temporary(int64)
        if len(bounds) < 3:
            start, stop = bounds if len(bounds) == 2 else (E.constant(0, int64), bounds[0])
            first, last = numbers if len(bounds) == 2 else (Number(start), numbers[0])
            low, high = (int64.min, int64.max) if first is None or last is None else (first.low, last.high - 1)
            self.note(Number(count, max(low, int64.min), min(max(low, high), int64.max - 1)))
            return lambda turn, *labels: E.ForRange(count, start, stop, turn(count), *labels)
        following, stop, step = map(steps.copy, bounds)
        refusal = self.at(node.iter, E.block(E.call(range, 0, 0, step), E.constant(0, uint64)))
        downwards = E.condition(E.lt(step, 0), _turns(stop, following, E.wrapping_neg(step)), refusal)
        left = steps.copy(E.condition(E.gt(step, 0), _turns(following, stop, step), downwards))
        advance = (
            E.update("wrapping_sub", left, 1),
            E.assign(count, following),
            E.update("wrapping_add", following, step),
        )
        return lambda turn, *labels: E.While(E.ne(left, 0), E.block(*advance, turn(count)), *labels)


def _is_countable(number: Number | None) -> bool:
    unboxed = None if number is None or number.is_float else number.unboxed
    return unboxed is not None and unboxed.type is int64
