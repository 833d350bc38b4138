"""The binder of one message in one language."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

from .. import expr as E
from .._fastsite import Binder, BindingError, Call, Guard, Primitive, Rule
from .._pickling import stored
from ..compiler import compile
from ..messages import Binary, Message
from .checking import checked_rule
from .metaobject import MetaObject
from .python_forms import plain_form
from .request import Binding, Request
from .sameness import is_same_tree
from .targets import Target, around_operator, keeper_of, simple_target

if TYPE_CHECKING:
    from .language import Language

# A rule's own frame is left out of tracebacks, so that an error is at the position of the calling site.
_GLOBALS = {"__name__": __name__, "__builtins__": __builtins__, "__guest_helpers__": True}


class MessageBinder(Binder):
    """Get one from `language.binder(message)`."""

    def __init__(self, language: Language, message: Message) -> None:
        self.language, self.message = language, message
        self._last_compiled: Any = None

    def __repr__(self) -> str:
        return f"<{self.language.name}'s binder of {self.message!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return stored("binder", self.language.binder, (self.message,))

    def __deepcopy__(self, memo: object) -> MessageBinder:
        return self

    def shortcut(self, *operands: Any) -> E.Node | None:
        is_plain = self.language._is_pythonic(self.message) and not self.language.checking
        return plain_form(self.message, *operands) if is_plain else None

    def bind(self, call: Call) -> Rule:
        return checked_rule(self._rule, call, repr(self)) if self.language.checking else self._rule(call)

    def _rule(self, call: Call) -> Rule:
        binding = Binding(call)
        request = self._request(binding)
        if call.unstable and (general := self._general_rule(request, binding)):
            return general
        tree = request._pass_on()
        return Rule(binding.guard(), self._target(tree, binding), keeper=keeper_of(tree))

    def _request(self, binding: Binding) -> Request:
        return Request(binding, self.language, self.message, tuple(binding.arguments))

    def _general_rule(self, request: Request, binding: Binding) -> Rule | None:
        """One rule for all the objects that leave the answer to Python."""
        if not self.trusts_shortcut or not self.language._is_pythonic(self.message):
            return None
        are_plain = Primitive.are_plain(2 if isinstance(self.message, Binary) else 1)
        tree = plain_form(self.message, *[operand.argument for operand in request.operands])
        if tree is None or not are_plain(*binding.call.args):
            return None
        return Rule(Guard.test(are_plain), self._target(tree, binding))

    def _target(self, tree: E.Node, binding: Binding) -> Target:
        if (target := simple_target(tree, binding.parameters)) is not None:
            return target
        if any(type(part) is E.Constant and issubclass(type(part.value), MetaObject) for part in E.walk(tree)):
            raise BindingError(f"{self!r} has an operand itself in its tree: use the operand's expression")
        # Most binders give the same tree for class after class, and comparing it costs far less than compiling it.
        function = E.lambda_(binding.parameters, tree, name=f"<{self.message!r}>")
        last = self._last_compiled and self._last_compiled()
        if last is None or not is_same_tree(last.tree, function):
            last = compile(function, globals=_GLOBALS, errors=self.language)
            self._last_compiled = weakref.ref(last)
        return around_operator(tree, binding.parameters, last)
