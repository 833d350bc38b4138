"""Lowers constants, variables and assignment."""

from __future__ import annotations

from sys import intern
from typing import Any

from .._fastsite import ValueType, int64
from ..expr import Advance, Assign, CellOf, Constant, Convert, Delete, Global, Index, Member, Node, Parameter, Variable
from ..expr.structs import fields_given_to
from ..expr.types import zero_of
from .emitter import DISCARD, LETTER_OF, Destination, Local, Steps, Task
from .lower_base import BaseLowering, branches, lowers


class VariableLowering(BaseLowering):
    homes: dict[Variable, Local]
    hidden_checks = 0  # how many reads of hidden variables have not been sure to find them set

    def bind(self, variable: Variable, storage: str, register: int) -> None:
        self.homes[variable] = self.locals = Local(self.locals, variable.name, variable.type, storage, register)

    def declare(self, variables: tuple[Variable, ...], may_be_stale: bool = True) -> Any:
        """Gives fresh variables their registers. Returns what `undeclare` needs."""
        outer = self.locals, {variable: self.homes[variable] for variable in variables if variable in self.homes}
        height = self.objects
        for variable in variables:
            captured = variable in self.scope.captured
            register = self.temporary(object if captured else variable.type) - 1
            self.bind(variable, "cell" if captured else "register", register)
        if may_be_stale:
            self.clear_from(height)
        for variable in variables:
            home = self.homes[variable]
            if home.storage == "cell":
                self.emit(("make_cell", home.register))
            if isinstance(variable.type, ValueType):
                self.store(variable, self.constant(zero_of(variable.type), variable.type))
        self.set_place(self.span, self.locals)
        return outer

    def undeclare(self, variables: tuple[Variable, ...], outer: Any) -> None:
        # What became known before the block keeps its place in the order, so earlier counts stay right.
        for variable in variables:
            self.known.pop(self.homes.pop(variable).register, None)
        self.homes.update(outer[1])
        self.set_place(self.span, outer[0])

    def hidden_registers(self, variables: tuple[Variable, ...]) -> list[int] | None:
        """Their registers, if all are objects that neither a closure nor a debugger can see."""
        homes = [self.homes[variable] for variable in variables]
        if all(home.name.startswith(".") and home.storage == "register" and home.register >= 0 for home in homes):
            return [home.register for home in homes]
        return None

    def note_set(self, variable: Variable) -> None:
        if self.scope.labels is None and variable not in self.scope.deleted:
            self.known[self.homes[variable].register] = None

    def cell(self, variable: Variable) -> int:
        home = self.homes[variable]
        if home.storage == "cell":
            return home.register
        return self.result((self.objects, self.scalars), None, object, "free_cell", home.register)

    def store(self, variable: Variable, register: int) -> None:
        """Sets a variable from a register of its type."""
        home = self.homes[variable]
        if home.storage == "register":
            self.move(home.register, register, variable.type)
            self.store_count += 1
            self.last_stores[home.register] = self.store_count, variable
            if home.register >= 0:
                self.note_set(variable)
        else:
            mark = self.objects, self.scalars
            boxed = self.convert(mark, register, variable.type, object, None)
            self.emit(("store_cell", self.cell(variable), boxed))
            self.objects, self.scalars = mark

    @lowers(Constant, discard=True)
    def lower_constant(self, node: Constant, destination: Destination) -> Task:
        if destination is DISCARD:
            return None
        register = self.constant(node.value, node.type)
        return register if destination is None else self.move(destination, register, node.type)

    @lowers(Variable, Parameter)
    def lower_variable(self, node: Variable, destination: Destination) -> int:
        home = self.homes[node]
        register = home.register
        if home.storage != "register":
            mark = self.objects, self.scalars
            name = "load_cell" if home.storage == "cell" else "load_free"
            if node.type not in LETTER_OF:
                return self.result(mark, destination, object, name, register)
            return self.convert(mark, self.result(mark, None, object, name, register), object, node.type, destination)
        if register >= 0 and register not in self.known:
            self.emit(("check_set", register))
            self.hidden_checks += node.name.startswith(".")
            self.note_set(node)
        if destination is None:
            return self.move(self.temporary(node.type), register, node.type) if node in self.volatile else register
        return self.move(destination, register, node.type)

    @lowers(Global)
    def lower_global(self, node: Global, destination: Destination) -> Task:
        if isinstance(item := self.resolved(node), Index):
            return self.value(item, object, destination)
        return self.result((self.objects, self.scalars), destination, object, "load_global", self.name_of(node))

    def resolved(self, target: Node) -> Node:
        """A global variable of another function is an item of its namespace."""
        if isinstance(target, Global) and target.namespace not in (None, self.function.globals):
            return Index(Constant(target.namespace), Constant(target.name))
        return target

    def name_of(self, node: Global) -> int:
        return self.constant(intern(node.name))

    @lowers(CellOf)
    def lower_cell_of(self, node: CellOf, destination: Destination) -> int:
        mark = self.objects, self.scalars
        return self.convert(mark, self.cell(node.variable), object, object, destination)

    @lowers(Assign, discard=True)
    def lower_assign(self, node: Assign, destination: Destination) -> Steps:
        target, cls = self.resolved(node.target), node.type
        if isinstance(target, Variable) and self.homes[target].storage == "register":
            self.store(target, (yield self.value(node.value, cls, self.homes[target].register)))
            return None if destination is DISCARD else self.lower_variable(target, destination)
        if isinstance(target, Index) and destination is DISCARD and (fields := fields_given_to(node.value, cls)):
            return (yield self.store_struct(target, fields))
        result = self.temporary(cls) if destination is None else destination
        mark = self.objects, self.scalars
        # A value that is also the result is lent to the store, not given.
        lent = -1 if destination is DISCARD else ~1
        if isinstance(target, Variable):
            value = yield self.value(node.value, cls)
            self.store(target, value & lent)
        elif isinstance(target, Global):
            value = yield self.value(node.value)
            self.emit(("store_global", self.name_of(target), value & lent))
        elif isinstance(target, Member):
            owner, value = yield self.operands((target.target, node.value))
            self.emit(("setattr", owner, self.constant(target.name), value & lent))
        else:
            assert isinstance(target, Index)
            value = yield self.store_item(target, node, lent)
        if destination is not DISCARD:
            self.move(result, value, cls)
        self.objects, self.scalars = mark
        return result

    def store_struct(self, target: Index, fields: tuple[Node, ...]) -> Steps:
        mark = self.objects, self.scalars
        parts = target.target, Convert(target.index, int64), Constant(target.type), *fields
        self.emit(("store_struct", *(yield self.operands(parts, (object, int64)))))
        self.objects, self.scalars = mark

    def store_item(self, target: Index, node: Assign, lent: int) -> Steps:
        cls = node.type
        if cls in LETTER_OF:
            parts = target.target, Convert(target.index, int64), node.value
            owner, index, value = yield self.operands(parts, (object, int64, cls))
            self.emit(("store_float" if LETTER_OF[cls] == "F" else "store_int", cls, owner, index, value))
        else:
            owner, index, value = yield self.operands((target.target, target.index, node.value))
            self.emit(("setitem", owner, index, value & lent))
        return value

    @lowers(Delete, discard=True)
    def lower_delete(self, node: Delete, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        match target := self.resolved(node.target):
            case Member(owner, name):
                self.emit(("delattr", (yield self.value(owner)), self.constant(name)))
            case Index(owner, index):
                self.emit(("delitem", *(yield self.operands((owner, index)))))
            case Global():
                self.emit(("delete_global", self.name_of(target)))
            case Variable():
                yield self.effect(target)  # which raises if it is not set
                home = self.homes[target]
                self.emit(
                    ("clear", home.register, 1) if home.storage == "register" else ("clear_cell", self.cell(target))
                )
                self.store_count += 1
                if home.storage == "register":
                    self.last_stores[home.register] = self.store_count, target
        self.objects, self.scalars = mark

    @lowers(Advance)
    def lower_advance(self, node: Advance, destination: Destination) -> Task:
        return self.truth_value(node, destination)

    @branches(Advance)
    def branch_on_advance(self, node: Advance, label: int, when: bool) -> Steps:
        mark, known = (self.objects, self.scalars), len(self.known)
        variable, home = node.variable, self.homes[node.variable]
        iterator = yield self.value(node.iterator)
        exhausted = self.new_label() if when else label
        item = home.register if home.storage == "register" and variable.type is object else self.temporary()
        self.emit(("advance", exhausted, item, iterator))
        self.store(variable, self.convert(mark, item, object, variable.type, None))
        self.objects, self.scalars = mark
        if when:
            self.program += ("jump", label), ("label", exhausted)
        self.forget(known)
