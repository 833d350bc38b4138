"""The core nodes, to which all others reduce. Each checks its fields when it is made."""

from __future__ import annotations

import builtins
from _thread import RLock
from collections.abc import Callable
from types import CellType as Cell
from typing import TYPE_CHECKING, Any, NamedTuple

from .._fastsite import Binder, ValueType, boolean, call_with_frames
from .base import Node, Part, Reducible, node, set_field
from .namespaces import Namespace
from .operators import BINARY, LOGICAL, UNARY, find_operator, result_type
from .types import (
    KIND_OF,
    check_assignable,
    check_storable,
    common_type,
    element_type,
    is_assignable,
    member_type,
    name_of,
    never,
    void,
)

# In the order that a signature has them.
PARAMETER_KINDS = ("positional_only", "positional_or_keyword", "var_positional", "keyword_only", "var_keyword")


class Span(NamedTuple):
    """A place in a guest's source. Lines count from one and columns from zero, in bytes of UTF-8, as in `ast`."""

    file: str
    line: int
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


def _check_items(items: object, allowed: type | tuple[type, ...], what: str) -> None:
    if type(items) is not tuple:
        raise TypeError(f"{what} must be in a tuple, not a {type(items).__name__}")
    for item in items:
        if not isinstance(item, allowed):
            raise TypeError(f"{item!r} cannot be among {what}")


def _check_optional(value: object, cls: type, what: str) -> None:
    if value is not None and not isinstance(value, cls):
        raise TypeError(f"{what} must be a {cls.__name__} or None, not {value!r}")


def _check_name(name: object, what: str) -> None:
    if type(name) is not str:
        raise TypeError(f"the name of {what} must be a str, not {name!r}")


def _check_distinct(items: tuple[Any, ...] | list[Any], what: str) -> None:
    if len(items) > 1 and len(set(items)) != len(items):
        seen = set()
        for item in items:
            if item in seen:
                raise ValueError(f"{what} {getattr(item, 'name', item)!r} appears twice")
            seen.add(item)


# Values and variables


@node
class Constant(Node):
    """A value, as it is."""

    value: Any
    type: builtins.type = object
    _is_leaf = True

    def check(self) -> builtins.type:
        cls = self.type
        if cls is object:
            return cls
        if type(cls) is ValueType and cls in KIND_OF:
            set_field(self, "value", cls(self.value))
        elif not (cls is void and self.value is None):
            check_storable(cls, "a constant")
            if not isinstance(self.value, cls):
                raise TypeError(f"the constant {self.value!r} is not a {name_of(cls)}")
        return cls


@node
class Variable(Node):
    """Variables are told apart by identity; the name is for people. One with a `cell` needs no declaration."""

    name: str
    type: builtins.type = object
    cell: Cell | None = None
    _is_leaf = True

    def check(self) -> builtins.type:
        _check_name(self.name, "a variable")
        if self.type is not object:
            check_storable(self.type, f"the variable {self.name!r}")
        _check_optional(self.cell, Cell, "the cell of a variable")
        return self.type


@node
class Parameter(Variable):
    """A variable that takes an argument."""

    kind: str = "positional_or_keyword"
    default: Node | None = None

    def check(self) -> builtins.type:
        if self.kind not in PARAMETER_KINDS:
            raise ValueError(f"the kind of a parameter is one of {', '.join(PARAMETER_KINDS)}, not {self.kind!r}")
        _check_optional(self.default, Node, "the default of a parameter")
        return Variable.check(self)


@node
class Global(Node):
    """An item of the running function's globals. Reading it falls back to the function's built-ins.

    One with a `namespace` means the same in whichever function it is put.
    """

    name: str
    namespace: Namespace | None = None

    def check(self) -> builtins.type:
        _check_optional(self.namespace, Namespace, "the namespace of a global variable")
        _check_name(self.name, "a global variable")
        return object


@node
class CellOf(Node):
    """The `Cell` that holds a variable, through which other code can read and write it."""

    variable: Variable

    def check(self) -> builtins.type:
        _check_items((self.variable,), Variable, "the variables that have cells")
        return Cell


@node
class Assign(Node):
    """Evaluates the parts of the target, then the value, which is also the result."""

    target: Node
    value: Node

    def check(self) -> builtins.type:
        target = self.target
        check_target(target, "assign to")
        if not is_assignable(self.value.type, target.type):  # since printing the target is slow
            check_assignable(self.value.type, target.type, f"a value assigned to {target!r}")
        return target.type


@node
class Delete(Node):
    """`del target`."""

    target: Node

    def check(self) -> builtins.type:
        check_target(self.target, "delete")
        if isinstance(self.target, Variable) and self.target.type in KIND_OF:
            raise TypeError(f"cannot delete {self.target.name!r}: a variable of a value type is always set")
        return void


def check_target(target: Node, verb: str) -> None:
    if not isinstance(target, (Variable, Global, Member, Index)):
        raise TypeError(f"cannot {verb} {target!r}: it is not a variable, a member or an index")
    if isinstance(target, Member) and isinstance(target.target.type, ValueType):
        raise TypeError(f"cannot {verb} {target!r}: a {name_of(target.target.type)} is immutable")


# Operators and conversions


@node
class Binary(Node):
    """An operator, by its name in the `operator` module."""

    op: str
    left: Node
    right: Node

    def check(self) -> builtins.type:
        operator = BINARY.get(self.op) or find_operator(BINARY, self.op)
        if self.left.type is object and operator.on_objects:
            return operator.result or object
        return result_type(self.op, operator, self.left.type, self.right.type)


@node
class Logical(Node):
    """`and_also`, `or_else` or `coalesce`: gives one of its operands, and evaluates the right one only to give it."""

    op: str
    left: Node
    right: Node

    def check(self) -> builtins.type:
        if not find_operator(LOGICAL, self.op).kinds and self.left.type in KIND_OF:
            raise TypeError(f"{self.op} is not defined on {name_of(self.left.type)}, which is never None")
        common = common_type((self.left.type, self.right.type))
        return object if common is void or common is never else common


@node
class Unary(Node):
    """An operator with one operand."""

    op: str
    operand: Node

    def check(self) -> builtins.type:
        return result_type(self.op, find_operator(UNARY, self.op), self.operand.type, self.operand.type)


@node
class Convert(Node):
    """Checks, boxes, unboxes or changes a number's type. With `wrapping`, an integer keeps only its low bits."""

    operand: Node
    type: builtins.type
    wrapping: bool = False

    def check(self) -> builtins.type:
        source, target = self.operand.type, self.type
        check_storable(target, "a conversion")
        if self.wrapping and KIND_OF.get(source, "?") + KIND_OF.get(target, "?") not in ("ii", "iu", "ui", "uu"):
            raise TypeError(
                f"wrapping converts between integer value types, not {name_of(source)} and {name_of(target)}"
            )
        return target


@node
class TypeIs(Node):
    """`isinstance(operand, classes)` or, if `exact`, `type(operand) is classes`."""

    operand: Node
    classes: Node
    exact: bool = False

    def check(self) -> builtins.type:
        if isinstance(self.classes, Constant):
            classes = self.classes.value
            if isinstance(classes, type) and classes in KIND_OF:
                raise TypeError(f"no object is an instance of {name_of(classes)}: test for int, float or bool")
            try:
                isinstance(None, classes)
            except TypeError:
                raise TypeError(f"a type test needs a class, not {classes!r}") from None
        return boolean


# Members, indexes and calls


@node
class Member(Node):
    """`target.name`."""

    target: Node
    name: str

    def check(self) -> builtins.type:
        _check_name(self.name, "a member")
        return object if self.target.type is object else member_type(self.target.type, self.name)


@node
class Index(Node):
    """On an `Array[T]` or `Vector[T]` with an index of an integer value type, this has the type T."""

    target: Node
    index: Node

    def check(self) -> builtins.type:
        if self.target.type is object or KIND_OF.get(self.index.type, "?") not in "iu":
            return object
        return element_type(self.target.type) or object


@node
class Keyword(Part):
    """`name=value`."""

    name: str
    value: Node

    def check(self) -> None:
        _check_name(self.name, "a keyword argument")


@node
class Star(Part):
    """`*value`."""

    value: Node


@node
class DoubleStar(Part):
    """`**value`."""

    value: Node


if TYPE_CHECKING:
    Argument = Node | Keyword | Star | DoubleStar


def check_arguments(arguments: tuple[Argument, ...]) -> None:
    if type(arguments) is tuple:
        for argument in arguments:
            if not isinstance(argument, Node):
                break
        else:
            return
    _check_items(arguments, (Node, Keyword, Star, DoubleStar), "the arguments of a call")
    named = [argument for argument in arguments if isinstance(argument, (Keyword, DoubleStar))]
    if named:
        if any(isinstance(argument, (Node, Star)) for argument in arguments[-len(named) :]):
            raise TypeError("a positional argument follows a keyword argument")
        _check_distinct([argument.name for argument in named if isinstance(argument, Keyword)], "the keyword")


@node
class Call(Node):
    """`function(*arguments)`."""

    function: Node
    arguments: tuple[Argument, ...] = ()

    def check(self) -> builtins.type:
        check_arguments(self.arguments)
        return object


@node
class Dynamic(Node):
    """An operation that `binder` says how to perform. Each occurrence in a lambda becomes a call site of its own."""

    binder: Binder
    arguments: tuple[Argument, ...] = ()

    def check(self) -> builtins.type:
        if not isinstance(self.binder, Binder):
            wanted = "an instance of a Binder subclass, such as language.binder(message) gives"
            raise TypeError(f"a dynamic node needs {wanted}, not {self.binder!r}")
        check_arguments(self.arguments)
        return object


@node
class Collection(Node):
    """A new tuple or list."""

    type: builtins.type
    items: tuple[Node | Star, ...]

    def check(self) -> builtins.type:
        if self.type is not tuple and self.type is not list:
            raise TypeError(f"a collection is a tuple or a list, not {self.type!r}")
        _check_items(self.items, (Node, Star), f"the items of a {self.type.__name__}")
        return self.type


@node
class Advance(Node):
    """Stores the next item of an iterator in a variable, and says whether there was one."""

    iterator: Node
    variable: Variable

    def check(self) -> builtins.type:
        _check_items((self.variable,), Variable, "the variables that a loop sets")
        return boolean


# Control


@node
class Block(Node):
    """Gives the value of its last node. Its variables are new each time that it is entered."""

    body: tuple[Node, ...]
    variables: tuple[Variable, ...] = ()

    def check(self) -> builtins.type:
        _check_items(self.body, Node, "the statements of a block")
        if self.variables != ():
            _check_items(self.variables, Variable, "the variables of a block")
            _check_distinct(self.variables, "the variable")
        return self.body[-1].type if self.body else void


@node
class Conditional(Node):
    """`then if test else otherwise`."""

    test: Node
    then: Node
    otherwise: Node
    declared: builtins.type | None = None

    def check(self) -> builtins.type:
        if self.declared is None:
            return common_type((self.then.type, self.otherwise.type))
        if self.declared is not void:
            check_storable(self.declared, "a conditional")
            check_assignable(self.then.type, self.declared, "the first branch")
            check_assignable(self.otherwise.type, self.declared, "the second branch")
        return self.declared


@node
class Case(Part):
    """The `body` of a switch for any of `tests`."""

    tests: tuple[Node, ...]
    body: Node

    def check(self) -> None:
        _check_items(self.tests, Node, "the tests of a case")
        if not self.tests:
            raise ValueError("a case needs at least one value to test")


@node
class Switch(Node):
    """Runs the first case with a test that equals the subject, which is evaluated once."""

    subject: Node
    cases: tuple[Case, ...]
    default: Node

    def check(self) -> builtins.type:
        _check_items(self.cases, Case, "the cases of a switch")
        if self.subject.type in KIND_OF:
            for case in self.cases:
                for test in case.tests:
                    result_type("a case", BINARY["eq"], self.subject.type, test.type)
        return common_type([*[case.body.type for case in self.cases], self.default.type])


@node
class LabelTarget(Part):
    """Somewhere to jump to, with a value of `type`. Like variables, targets are told apart by identity."""

    name: str
    type: builtins.type = void
    _is_leaf = True

    def check(self) -> None:
        _check_name(self.name, "a label")
        if self.type is not void:
            check_storable(self.type, f"the label {self.name!r}")


@node
class Label(Node):
    """Marks the point after `default`. Gives the value of that, or the one that a jump brings."""

    target: LabelTarget
    default: Node

    def check(self) -> builtins.type:
        _check_items((self.target,), LabelTarget, "label targets")
        check_assignable(self.default.type, self.target.type, f"the default of the label {self.target.name!r}")
        return self.target.type


@node
class Loop(Node):
    """Repeats its body until a jump leaves it. Gives the value that is brought to `break_label`."""

    body: Node
    break_label: LabelTarget | None = None
    continue_label: LabelTarget | None = None

    def check(self) -> builtins.type:
        _check_optional(self.break_label, LabelTarget, "the break label")
        _check_optional(self.continue_label, LabelTarget, "the continue label")
        if self.continue_label is not None:
            if self.continue_label.type is not void:
                raise TypeError(f"the continue label {self.continue_label.name!r} cannot carry a value")
            _check_distinct([self.break_label, self.continue_label], "the label")
        return void if self.break_label is None else self.break_label.type


@node
class Goto(Node):
    """A "break" or a "continue" with no target means the innermost loop."""

    kind: str
    target: LabelTarget | None
    value: Node

    def check(self) -> builtins.type:
        if self.kind not in ("goto", "break", "continue"):
            raise ValueError(f"the kind of a jump is goto, break or continue, not {self.kind!r}")
        _check_optional(self.target, LabelTarget, "the target of a jump")
        if self.target is not None:
            check_assignable(self.value.type, self.target.type, f"a value brought to the label {self.target.name!r}")
        elif self.kind == "goto" or self.value.type is not void:
            raise TypeError(f"this {self.kind} needs a label")
        return never


@node
class Return(Node):
    """Leaves the innermost lambda with `value`."""

    value: Node

    def check(self) -> builtins.type:
        return never


@node
class Throw(Node):
    """With no exception, this throws again the one that the enclosing catch caught."""

    exception: Node | None = None
    cause: Node | None = None

    def check(self) -> builtins.type:
        _check_optional(self.exception, Node, "what is thrown")
        _check_optional(self.cause, Node, "the cause")
        if self.exception is None and self.cause is not None:
            raise TypeError("a rethrow cannot have a cause")
        if self.exception is not None and self.exception.type in KIND_OF:
            raise TypeError(f"cannot throw {name_of(self.exception.type)}: it is not an exception")
        return never


@node
class Catch(Part):
    """Declares `variable`, which holds the exception in `when` and in the body."""

    classes: Node
    variable: Variable | None
    when: Node | None
    body: Node

    def check(self) -> None:
        _check_optional(self.variable, Variable, "the variable of a catch")
        _check_optional(self.when, Node, "the filter of a catch")
        if self.variable is not None and self.variable.type in KIND_OF:
            raise TypeError(f"{self.variable.name!r} cannot hold an exception: it is {name_of(self.variable.type)}")
        if isinstance(self.classes, Constant):
            classes = self.classes.value
            for cls in classes if isinstance(classes, tuple) else (classes,):
                if not (isinstance(cls, type) and issubclass(cls, BaseException)):
                    raise TypeError(f"cannot catch {cls!r}: it is not an exception class")


@node
class Try(Node):
    """`fault` runs when an exception leaves the body or a handler, and then `finally_`, however they are left."""

    body: Node
    handlers: tuple[Catch, ...] = ()
    fault: Node | None = None
    finally_: Node | None = None

    def check(self) -> builtins.type:
        _check_items(self.handlers, Catch, "the handlers of a try")
        _check_optional(self.fault, Node, "the fault block")
        _check_optional(self.finally_, Node, "the finally block")
        if not self.handlers and self.fault is None and self.finally_ is None:
            raise TypeError("a try needs a catch, a fault block or a finally block")
        return common_type([self.body.type, *[handler.body.type for handler in self.handlers]])


@node
class At(Node):
    """Gives a source position to everything in `body` that has none nearer."""

    span: Span
    body: Node

    def check(self) -> builtins.type:
        check_span(self.span)
        return self.body.type


def check_span(span: Span) -> None:
    if type(span) is Span:
        file, line, column, end_line, end_column = span
        is_complete = type(line) is type(column) is type(end_line) is type(end_column) is int and type(file) is str
        if is_complete and not (line | column | end_line | end_column) >> 30 and "\0" not in file:  # type: ignore[operator]
            return
    if not (type(span) is Span and type(span.file) is str and type(span.line) is int and 0 <= span.line < 2**30):
        raise TypeError(f"a position is a Span of a file name and a line number, not {span!r}")
    if "\0" in span.file:  # which would make the `traceback` module fail
        raise ValueError(f"the name of a file cannot hold a null character: {span.file!r}")
    for number in span[2:]:
        if number is not None and not (type(number) is int and 0 <= number < 2**30):
            raise TypeError(f"the columns and the end line of a Span are None or ints from zero up, not {span!r}")


# Functions


@node
class Yield(Node):
    """`yield value`."""

    value: Node


@node
class YieldFrom(Node):
    """`yield from value`."""

    value: Node


@node
class Await(Node):
    """`await value`."""

    value: Node


@node
class CurrentFunction(Node):
    """The innermost enclosing lambda, as a function: the quickest way to recurse."""


@node
class Globals(Reducible):
    """The dict that holds the running function's global variables."""

    def reduce(self) -> Node:
        return Member(CurrentFunction(), "__globals__")


@node
class Deferred(Part):
    """The body of a lambda, which `build` makes when it is first needed. It may use the variables in `captures`.

    A builder that recurses can ask for `frames` more nested calls than the recursion limit leaves at that moment.
    """

    __slots__ = ("_built", "_lock")
    build: Callable[[], Any]
    captures: tuple[Variable, ...] = ()
    frames: int = 0

    def check(self) -> None:
        _check_items(self.captures, Variable, "the variables that a lambda captures")
        if not callable(self.build):
            raise TypeError(f"a deferred body needs a function that builds it, not {self.build!r}")
        if not isinstance(self.frames, int):
            raise TypeError(f"frames is a number of nested calls, not {self.frames!r}")
        if not 0 <= self.frames < 2**31:
            raise ValueError(f"frames must be from 0 to 2**31 - 1, not {self.frames}")
        set_field(self, "_built", None)
        set_field(self, "_lock", RLock())

    @property
    def built(self) -> Node | None:
        """The body, if it has been made."""
        return self._built  # type: ignore[attr-defined, no-any-return]

    def force(self) -> Node:
        """The body, made now if need be."""
        with self._lock:  # type: ignore[attr-defined]
            body = self.built
            if body is None:
                body = call_with_frames(self.build, self.frames)
                if not isinstance(body, Node):
                    raise TypeError(f"{self.build!r} must return the body of a lambda as a node, not {body!r}")
                set_field(self, "_built", body)
            return body


@node
class Lambda(Node):
    """Evaluates to a function, after evaluating `defaults`: one for each parameter, or None."""

    __slots__ = ("_scope",)
    parameters: tuple[Variable, ...]
    body: Node | Deferred
    name: str = "<lambda>"
    returns: builtins.type = object
    defaults: tuple[Node | None, ...] = ()
    generator: bool = False
    asynchronous: bool = False
    span: Span | None = None
    qualname: str | None = None
    doc: str | None = None
    namespace: Node | None = None
    globals: Namespace | None = None  # if not those of the function that makes it

    def check(self) -> builtins.type:
        set_field(self, "_scope", None)
        _check_name(self.name, "a lambda")
        _check_optional(self.qualname, str, "the qualified name of a lambda")
        _check_optional(self.globals, Namespace, "the globals of a lambda")
        _check_optional(self.doc, str, "the documentation of a lambda")
        if not (self.namespace is None or isinstance(self.namespace, Globals) or self.namespace in self.parameters):
            raise ValueError(f"the namespace of a lambda is expr.globals_() or a parameter, not {self.namespace!r}")
        _check_items(self.parameters, Variable, "the parameters of a lambda")
        if not isinstance(self.body, (Node, Deferred)):
            raise TypeError(f"the body of a lambda must be a node, not {self.body!r}")
        if self.returns is not object and self.returns is not void:
            check_storable(self.returns, "a lambda's result")
        if self.span is not None:
            check_span(self.span)
        if self.defaults != ():
            _check_items(self.defaults, (Node, type(None)), "the defaults of a lambda")
            if len(self.defaults) != len(self.parameters):
                raise ValueError("a lambda with defaults needs one, or None, for each parameter")
        if len(self.parameters) > 1 or self.defaults:
            self._check_signature()
        return object

    def _check_signature(self) -> None:
        _check_distinct([parameter.name for parameter in self.parameters], "the parameter")
        previous, needs_default = 0, False
        for index, parameter in enumerate(self.parameters):
            kind = kind_of_parameter(parameter)
            rank, variadic = PARAMETER_KINDS.index(kind), kind.startswith("var_")
            if rank < previous:
                raise ValueError(f"the {kind} parameter {parameter.name!r} is out of order")
            previous = rank + variadic
            default = self.defaults[index] if self.defaults else None
            if default is not None:
                if variadic:
                    raise ValueError(f"the {kind} parameter {parameter.name!r} cannot have a default")
                needs_default = True
            elif needs_default and kind.startswith("positional"):
                raise ValueError(f"the parameter {parameter.name!r} has no default, but follows one that has")

    def force(self) -> Node:
        """The body, built now if it was deferred."""
        return self.body.force() if isinstance(self.body, Deferred) else self.body


def kind_of_parameter(parameter: Variable) -> str:
    return parameter.kind if isinstance(parameter, Parameter) else "positional_or_keyword"


EMPTY = Constant(None, void)
