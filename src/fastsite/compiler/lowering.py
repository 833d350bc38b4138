"""Lowers a whole lambda: its parameters, its body and the making of the closures in it."""

from __future__ import annotations

from collections.abc import Callable

from .._fastsite import Code, Function, operation_table, trampoline
from ..expr import Lambda, Namespace, Node, Variable
from ..expr.nodes import kind_of_parameter
from ..expr.scopes import scope_of, scope_of_body
from .emitter import RETURN, Destination, Steps
from .lower_base import lowers
from .lower_control import ControlLowering
from .stubs import describe_frames, group_parameters

OPERATIONS = operation_table()


class Lowering(ControlLowering):
    new_code: Callable[[Lambda, int], Code]

    def lower_function(self, parameters: list[Variable]) -> None:
        function, scope = self.function, self.scope
        self.homes, self.targets, self.loops, self.guards, self.caught = {}, {}, [], [], []
        for index, variable in enumerate(scope_of(function).free):
            self.bind(variable, "closure", index)
        self.objects = self.most_objects = len(parameters)
        if function.span is not None:
            self.set_place(function.span, self.locals)
        for index, parameter in enumerate(parameters):
            self.receive(parameter, 2 * index)
        self.set_place(function.span, self.locals)
        if scope.generator or scope.asynchronous:
            self.emit(("start", scope.generator + 2 * scope.asynchronous))
        self.trace_event("call")
        trampoline(self.put(function.force(), object, RETURN))

    def receive(self, parameter: Variable, register: int) -> None:
        """Checks an argument, and moves it to where its parameter lives."""
        cls, mark = parameter.type, (self.objects, self.scalars)
        value = register
        if cls is not object:
            self.emit(("place", self.span, None, parameter.name))
            value = self.convert(mark, register, object, cls, None)
            self.emit(("place", self.span, None))
        if parameter in self.scope.captured:
            self.bind(parameter, "cell", self.temporary() - 1)
            self.emit(("make_cell", self.homes[parameter].register))
            self.store(parameter, value)
            if parameter is not self.function.namespace:  # which a Python frame takes from its register
                self.emit(("clear", register, 1))
            return
        self.bind(parameter, "register", value & ~1)
        if value >= 0 and parameter not in self.scope.deleted:
            self.known[value & ~1] = None

    @lowers(Lambda)
    def lower_lambda(self, node: Lambda, destination: Destination) -> Steps:
        if node.globals is None or node.globals is self.function.globals:
            return self.make_function(node, destination)
        return self.make_foreign_function(node, destination)

    def make_foreign_function(self, node: Lambda, destination: Destination) -> Steps:
        mark = self.objects, self.scalars
        function = yield self.make_function(node, None)
        operands = self.constant(with_namespace), self.constant(None), function, self.constant(node.globals)
        return self.result(mark, destination, object, "call", *operands)

    def make_function(self, node: Lambda, destination: Destination) -> Steps:
        mark, free = (self.objects, self.scalars), scope_of(node).free
        code = self.constant(self.new_code(node, len(free)))
        cells = [self.cell(variable) for variable in free]
        if not node.defaults:
            return self.result(mark, destination, object, "make_function", code, *cells)
        function = self.result(mark, None, object, "make_function", code, *cells)
        positional: list[Node] = []
        by_name: dict[str, Node] = {}
        for parameter, default in zip(node.parameters, node.defaults, strict=True):
            if default is not None and kind_of_parameter(parameter) == "keyword_only":
                by_name[parameter.name] = default
            elif default is not None:
                positional.append(default)
        inner = self.objects, self.scalars
        in_order = named = self.constant(None)
        if positional:
            in_order = self.result(inner, None, object, "make_tuple", *(yield self.operands(positional)))
        if by_name:
            inner, names = (self.objects, self.scalars), self.constant(tuple(by_name))
            values = yield self.operands(by_name.values())
            named = self.result(inner, None, object, "call", self.constant(dict), names, *values)
        self.emit(("set_defaults", function - 1, in_order, named))
        self.objects, self.scalars = mark[0] + 1, mark[1]
        return self.convert(mark, function, object, object, destination)


def with_namespace(function: Function, namespace: Namespace) -> Function:
    return function.with_globals(namespace.variables, namespace.builtins)


def lower(function: Lambda, code: Code, new_code: Callable[[Lambda, int], Code]) -> None:
    """Lowers a lambda, and assembles the result into `code`. The lambdas in it get theirs from `new_code`."""
    scope = scope_of_body(function)
    parameters, positional_only, positional, star, double_star = grouped = group_parameters(function)
    volatile: set[Variable] = set()
    count = -1
    while count != len(volatile):
        count = len(volatile)
        lowering = Lowering(function, scope, code.trace, volatile)
        lowering.new_code = new_code
        lowering.lower_function(parameters)
    names = tuple([parameter.name for parameter in parameters[: len(parameters) - star - double_star]])
    kinds, values = "".join(lowering.kinds).encode(), tuple(lowering.values)
    describe_frames(function, grouped, code)
    code.assemble(
        lowering.program, lowering.most_objects, kinds, values, names, positional_only, positional, star, double_star
    )
