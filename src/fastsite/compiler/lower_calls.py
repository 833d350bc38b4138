"""Lowers members, indexes, calls, collections and the operations that suspend a function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._fastsite import Binder, CallSite, int64
from ..expr import (
    Await,
    Call,
    Collection,
    Constant,
    Convert,
    CurrentFunction,
    Dict,
    DoubleStar,
    Index,
    Keyword,
    Member,
    Node,
    Star,
    Unpack,
    Yield,
    YieldFrom,
)
from ..expr.structs import bare, leaf_of
from .emitter import LETTER_OF, Destination, Steps
from .lower_base import lowers
from .lower_operators import OperatorLowering

if TYPE_CHECKING:
    from ..expr.nodes import Argument


class CallLowering(OperatorLowering):
    @lowers(Member)
    def lower_member(self, node: Member, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        if node.type not in LETTER_OF:
            owner = yield self.value(node.target)
            return self.result(mark, destination, object, "getattr", owner, self.constant(node.name))
        struct, leaf = leaf_of(node)
        name, item = "field_float" if LETTER_OF[node.type] == "F" else "field_int", bare(struct)
        if isinstance(item, Index):
            operands = yield self.operands((item.target, Convert(item.index, int64)), (object, int64))
            return self.result(mark, destination, node.type, f"item_{name}", *operands, self.constant(leaf))
        return self.result(mark, destination, node.type, name, (yield self.value(struct)), self.constant(leaf))

    @lowers(Index)
    def lower_index(self, node: Index, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        if node.type in LETTER_OF:
            operands = yield self.operands((node.target, Convert(node.index, int64)), (object, int64))
            name = "load_float" if LETTER_OF[node.type] == "F" else "load_int"
            return self.result(mark, destination, node.type, name, *operands, node.type)
        return self.result(mark, destination, object, "getitem", *(yield self.operands((node.target, node.index))))

    @lowers(Collection)
    def lower_collection(self, node: Collection, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        if not any(isinstance(item, Star) for item in node.items):
            items = yield self.operands(node.items)  # type: ignore[arg-type]
            return self.result(mark, destination, object, f"make_{node.type.__name__}", *items)
        items = yield self.spread(node.items)
        if node.type is tuple:
            return self.result(mark, destination, object, "to_tuple", items)
        return self.convert(mark, items, list, list, destination)

    def spread(self, items: tuple[Argument, ...], callee: int | None = None) -> Steps:
        """Gathers the positional items, starred or not, in a new list."""
        gathered = self.result((self.objects, self.scalars), None, object, "make_list")
        mark = self.objects, self.scalars
        for item in items:
            if isinstance(item, (Node, Star)):
                value = yield self.value(item.value if isinstance(item, Star) else item)
                if isinstance(item, Star) and callee is not None:
                    self.emit(("add_arguments", gathered - 1, value, callee))
                else:
                    self.emit(("extend" if isinstance(item, Star) else "append", gathered - 1, value))
                self.objects, self.scalars = mark
        return gathered

    @lowers(Dict)
    def lower_dict(self, node: Dict, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        return self.convert(mark, (yield self.gather_entries(node.entries, "add_entries")), dict, dict, destination)

    def gather_entries(self, entries: Sequence[tuple[Node, Node] | DoubleStar], merge: str, *details: int) -> Steps:
        """Makes a dict of each run of pairs, and merges those and the mappings into the first."""
        gathered: int | None = None
        run: list[Node] = []
        for entry in [*entries, None]:
            mark = self.objects, self.scalars
            if isinstance(entry, tuple):
                run += entry
                continue
            if run or gathered is None:
                made = self.result(mark, None, object, "make_dict", *(yield self.operands(run)))
                if gathered is None:
                    gathered, mark = made, (self.objects, self.scalars)
                else:
                    self.emit((merge, gathered - 1, made, *details))
            run, (self.objects, self.scalars) = [], mark
            if entry is not None:
                self.emit((merge, gathered - 1, (yield self.value(entry.value)), *details))
                self.objects, self.scalars = mark
        return gathered

    @lowers(Unpack, discard=True)
    def lower_unpack(self, node: Unpack, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        iterable = yield self.value(node.iterable)
        homes = [self.homes[variable] for variable in node.variables]
        items = [
            home.register if home.storage == "register" and home.type is object else self.temporary() for home in homes
        ]
        self.emit(("unpack", iterable, 0 if node.star is None else node.star + 1, *items))
        inner = self.objects, self.scalars
        for variable, item in zip(node.variables, items, strict=True):
            self.store(variable, self.convert(inner, item, object, variable.type, None))
        self.objects, self.scalars = mark

    @lowers(Call)
    def lower_call(self, node: Call, destination: Destination) -> Steps:
        function = node.function
        if isinstance(function, Member):
            return self.call(function.target, function.name, node.arguments, destination)
        return self.call(function, None, node.arguments, destination)

    def call(
        self,
        target: Node,
        member: str | None,
        arguments: tuple[Argument, ...],
        destination: Destination,
        binder: Binder | None = None,
    ) -> Steps:
        """Calls the target, or a member of it. With a binder, this is that binder's shortcut."""
        mark = self.objects, self.scalars
        values, names = [], []
        for argument in arguments:
            if isinstance(argument, Node):
                values.append(argument)
            elif isinstance(argument, Keyword):
                values.append(argument.value)
                names.append(argument.name)
            else:
                function = target if member is None else Member(target, member)
                return (yield self.call_with_splats(function, arguments, destination, binder))
        keywords = self.constant(tuple(names) or None)
        if member is not None:
            owner = yield self.value(target)
            self.objects, self.scalars = mark
            callee, receiver = self.temporary(), self.temporary()
            self.fall_back_to(binder)
            self.emit(("load_method", callee, receiver, owner, self.constant(member)))
            operands = yield self.operands(values)
            return self.result(mark, destination, object, "call_method", callee, keywords, receiver, *operands)
        if isinstance(target, Constant):
            if type(target.value) is CallSite:
                site = self.constant(target.value)
                return self.result(mark, destination, object, "site", site, keywords, *(yield self.operands(values)))
            if target.value is slice and len(values) == 3 and not names:
                return self.result(mark, destination, object, "make_slice", *(yield self.operands(values)))
        callee, *operands = yield self.operands((target, *values))
        self.fall_back_to(binder)
        return self.result(mark, destination, object, "call", callee, keywords, *operands)

    def fall_back_to(self, binder: Binder | None) -> None:
        if binder is not None:
            self.emit(("binder", binder))

    def call_with_splats(
        self, function: Node, arguments: tuple[Argument, ...], destination: Destination, binder: Binder | None
    ) -> Steps:
        mark = self.objects, self.scalars
        callee = yield self.value(function, object, self.temporary())
        named = [argument for argument in arguments if isinstance(argument, (Keyword, DoubleStar))]
        # Python names the callee if a lone starred argument is not iterable.
        positional = yield self.spread(arguments, callee - 1 if len(arguments) - len(named) == 1 else None)
        entries = [each if isinstance(each, DoubleStar) else (Constant(each.name), each.value) for each in named]
        keywords = yield self.gather_entries(entries, "add_keywords", callee - 1)
        self.fall_back_to(binder)
        return self.result(mark, destination, object, "call_splat", callee, positional, keywords)

    @lowers(CurrentFunction)
    def lower_current_function(self, node: CurrentFunction, destination: Destination) -> int:
        return self.result((self.objects, self.scalars), destination, object, "current_function")

    @lowers(Yield, YieldFrom, Await)
    def lower_suspension(self, node: Yield | YieldFrom | Await, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        value = yield self.value(node.value)
        if isinstance(node, Yield):
            self.trace_event("return", value)
        else:
            value = self.result(mark, None, object, "awaitable" if isinstance(node, Await) else "delegable", value)
            self.trace_event("return")
        name = "yield" if isinstance(node, Yield) else "delegate"
        if self.trace is None:
            return self.result(mark, destination, object, name, value)
        value = self.result(mark, None, object, name, value)
        self.trace_event("call")
        return self.convert(mark, value, object, object, destination)
