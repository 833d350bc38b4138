"""One message being bound: it goes to the object first, and then to the calling language."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import TYPE_CHECKING, Any

from .. import expr as E
from .._fastsite import BindingError, Call, Guard, Primitive
from ..messages import Binary, Invoke, Message
from .metaobject import ALWAYS, MetaObject, joined_guard, meta_object_of, positional_parameter

if TYPE_CHECKING:
    from .language import Language

Answer = E.Node | MetaObject
_MOST_SHARED_PARAMETERS = 256


def _parameter_at(position: int, keywords: Container[str]) -> E.Parameter:
    name = f".{position}"
    if position < _MOST_SHARED_PARAMETERS and name not in keywords:
        return positional_parameter(position)
    while name in keywords:
        name = f".{name}"
    return E.parameter(name, kind="positional_only")


class Binding:
    """What the requests of one bind share: the site's arguments, and all that has been read."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.arguments: list[MetaObject] = []
        for position, value in enumerate(call.args):
            argument = MetaObject(_parameter_at(position, call.kwargs), ALWAYS, value)
            argument.position = position
            self.arguments.append(argument)
        for name, value in call.kwargs.items():
            argument = MetaObject(E.parameter(str.__str__(name), kind="keyword_only"), ALWAYS, value)
            argument.keyword = argument.position = str.__str__(name)
            self.arguments.append(argument)
        self.parameters: tuple[Any, ...] = tuple([argument.expression for argument in self.arguments])
        self.seen = self.arguments.copy()
        self.required = ALWAYS

    def note(self, operand: object) -> MetaObject:
        if not isinstance(operand, MetaObject):
            operand = MetaObject(E.as_node(operand))
        operand._is_unstable = self.call.unstable
        self.seen.append(operand)
        return operand

    def guard(self) -> Guard:
        return joined_guard(self.seen) & self.required


class Request:
    """A message, its operands, and the language that sends it. Languages and meta-objects answer it with a node."""

    def __init__(
        self, binding: Binding, language: Language, message: Message, operands: tuple[MetaObject, ...]
    ) -> None:
        check_operands(message, operands)
        self._binding, self.language, self.operands = binding, language, operands
        self.message: Any = message
        self.suggestion: E.Node | None = None
        """What the object proposes, should the language have no answer."""
        # The operands that may yet answer.
        self._unasked: tuple[int, ...] = (0, 1) if isinstance(message, Binary) else (0,)
        self._has_reached_language = self._python_declines = False

    @property
    def unstable(self) -> bool:
        """Whether the site keeps missing, so that a more general rule would serve it better."""
        return self._binding.call.unstable

    def require(self, guard: Guard) -> None:
        """Limit the rule to where `guard` holds, such as `Guard.assuming(assumption)`."""
        if not isinstance(guard, Guard):
            raise TypeError(f"require() takes a Guard, not {guard!r}")
        self._binding.required &= guard

    def ask(self, message: Message, *operands: object) -> E.Node:
        """The answer to another message, whose operands are meta-objects, nodes or constants.

        If any of their values is not known yet, the answer is a nested site.
        """
        noted = tuple(map(self._binding.note, operands))
        request = Request(self._binding, self.language, message, noted)
        if all(operand.is_known for operand in noted):
            return request._pass_on()
        return E.Dynamic(self.language.binder(message), tuple([operand.argument for operand in noted]))

    def fallback(self, *, suggestion: object = None) -> E.Node:
        """For a meta-object: the calling language's answer. It gives `suggestion` in place of its own error."""
        if self._has_reached_language:
            raise BindingError("a language has nothing to fall back to: call super(), or request.fail()")
        request = self._copy()
        if suggestion is not None:
            request.suggestion = self._binding.note(suggestion).expression
        return request._pass_on()

    def fail(self, make_error: Callable[..., BaseException] | None = None, *args: object) -> E.Node:
        """The suggestion if there is one. Otherwise a node that raises `make_error(*args)`, or the language's error."""
        if self.suggestion is not None:
            return self.suggestion
        if make_error is None:
            positional = [operand.expression for operand in self.operands if operand.keyword is None]
            return E.throw(E.call(self.language.error, self.message, *positional))
        if not callable(make_error):
            raise TypeError(f"fail() needs an exception class or a function that makes one, not {make_error!r}")
        return E.throw(E.call(make_error, *[arg.expression if isinstance(arg, MetaObject) else arg for arg in args]))

    def _fall_back_past_python(self) -> E.Node:
        """For an object whose special method is known to have no answer."""
        request = self._copy()
        request._python_declines = True
        return request._pass_on()

    def _copy(self) -> Request:
        request = object.__new__(type(self))
        vars(request).update(vars(self))
        return request

    def _pass_on(self) -> E.Node:
        while self._unasked:
            index, self._unasked = self._unasked[0], self._unasked[1:]
            operand = self.operands[index]
            operand.guard_type("__meta_object__")
            if (meta := meta_object_of(operand.value, operand.expression)) is not None:
                meta.position = operand.position if meta.expression is operand.expression else meta.position
                self._binding.note(meta)
                method = "reflected_binary" if index else self.message.method
                return self._call(meta, method, self.operands[:1] if index else self.operands[1:])
        return self._ask_language()

    def _ask_language(self) -> E.Node:
        self._has_reached_language = True
        return self._call(self.language, self.message.method, self.operands)

    def _call(self, answerer: object, method: str, operands: tuple[MetaObject, ...]) -> E.Node:
        answer = getattr(answerer, method)(self, *operands)
        if isinstance(answer, MetaObject):
            answer = self._binding.note(answer).expression
        if not isinstance(answer, E.Node):
            name = f"{type(answerer).__qualname__}.{method}()"
            raise BindingError(f"{name} returned {answer!r}, which is not a node or a MetaObject")
        return self._with_result(answer)

    def _with_result(self, answer: E.Node) -> E.Node:
        """A write gives its value and a deletion None, whoever answers, since compiled code takes that for granted."""
        if self.message.method.startswith("set_"):
            return _giving(self.operands[-1].expression, answer)
        return _giving(E.empty(), answer) if self.message.method.startswith("delete_") else answer


def _giving(result: E.Node, tree: E.Node) -> E.Node:
    """The tree with this result, and in a form that has a primitive if it had one before."""
    match tree:
        case E.Assign(_, value) | E.Block((*_, value)) if value is result:
            return tree
        case E.Call(E.Constant(Primitive(meaning=("set_field", _))), (_, value)) if value is result:
            return tree
        case E.Delete() | E.Call(E.Constant(Primitive(meaning=("delete_field", *_)))) if result is E.empty():
            return tree
    return tree if tree.type is E.never else E.block(tree, result)


def check_operands(message: Message, operands: tuple[MetaObject, ...]) -> None:
    if not isinstance(message, Message):
        raise TypeError(f"{message!r} is not one of the messages in fastsite.messages")
    names = ("target", "receiver", "*args") if isinstance(message, Invoke) and message.receiver else message.operands
    count = len(operands)
    if count and operands[-1].keyword is not None:
        if names[-1] != "*args":
            raise TypeError(f"{message!r} takes no keyword arguments")
        count = sum(operand.keyword is None for operand in operands)
    if count != len(names) and not (count >= len(names) - 1 and any(name[0] == "*" for name in names)):
        raise TypeError(f"{message!r} takes the operands ({', '.join(names)}), but was given {count}")
