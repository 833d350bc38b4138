"""Puts call sites under Jinja2's `a.b` and `a[b]`. Run it: python examples/jinja_sites.py

Jinja tries one kind of look-up, catches the error, and tries the other. A binder can often tell from the class that one
must fail, and leave it out. `SiteEnvironment` renders just what `jinja2.Environment` does. It is not sandboxed.
"""

import timeit
from functools import partial
from typing import Any

import jinja2

import fastsite as fs
from fastsite import expr as E

# An instance of one of these has no attributes but those of its class, which cannot change.
CLOSED_CLASSES = (dict, list, tuple, str, type(None))
OBJ, KEY, ABSENT = E.parameter("obj"), E.parameter("key"), object()


def attempt(look_up: E.Node, *errors: type[Exception]) -> E.Node:
    return E.try_(E.return_(look_up), E.catch(errors, E.empty()))


def item_attempts(cls: type, key_class: type) -> list[E.Node]:
    if cls is dict and key_class is str:
        return [E.if_(E.contains(OBJ, KEY), E.return_(E.index(OBJ, KEY)))]
    if issubclass(cls, type) or any("__getitem__" in vars(base) for base in cls.__mro__):
        return [attempt(E.index(OBJ, KEY), TypeError, LookupError, AttributeError)]
    return []


class LookUp(fs.Binder):
    def __init__(self, environment: jinja2.Environment) -> None:
        self.environment = environment

    def rule(self, obj: object, key_guard: fs.Guard, attempts: list[E.Node]) -> fs.Rule:
        """Each attempt returns what it finds, or goes on to the next."""
        undefined = E.call_method(self.environment, "undefined", obj=OBJ, name=KEY)
        target = fs.compile(E.lambda_([OBJ, KEY], E.block(*attempts, undefined), name="look_up"))
        return fs.Rule(fs.Guard.exact_type(0, type(obj), members=("__getitem__",)) & key_guard, target)


class Attribute(LookUp):
    """`obj.name` is the attribute, or else the item. There is a rule for each class and name."""

    def bind(self, call: fs.Call) -> fs.Rule:
        obj, name = call.args
        attempts = item_attempts(type(obj), type(name))
        if type(obj) not in CLOSED_CLASSES or hasattr(obj, name):
            attempts.insert(0, attempt(E.member(OBJ, str(name)), AttributeError))
        return self.rule(obj, fs.Guard.equal(1, name), attempts)


class Item(LookUp):
    """`obj[key]` is the item, or else the attribute if the key is text. There is a rule for each pair of classes."""

    def bind(self, call: fs.Call) -> fs.Rule:
        obj, key = call.args
        guard = fs.Guard.exact_type(1, type(key), members=())
        if type(key) not in (str, int):
            return fs.Rule(guard, partial(jinja2.Environment.getitem, self.environment))
        attempts, found = item_attempts(type(obj), type(key)), E.variable("found")
        if type(key) is str:
            is_found = E.is_not(E.assign(found, E.call(getattr, OBJ, KEY, ABSENT)), ABSENT)
            attempts.append(E.block(E.if_(is_found, E.return_(found)), variables=[found]))
        return self.rule(obj, guard, attempts)


class SiteEnvironment(jinja2.Environment):
    """Compiled templates call `environment.getattr` and `environment.getitem`. Here those are sites."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.make_sites()

    def make_sites(self) -> "SiteEnvironment":
        vars(self).update(getattr=fs.CallSite(Attribute(self)), getitem=fs.CallSite(Item(self)))
        return self

    def overlay(self, *args: Any, **options: Any) -> "SiteEnvironment":
        return super().overlay(*args, **options).make_sites()


PAGE = """<table>{% for order in orders %}
  <tr class="{{ 'odd' if loop.index is odd else 'even' }}">
    <td>{{ order.id }}</td><td>{{ order.customer.name }}</td><td>{{ order.customer.address.city }}</td>
    <td>{% for line in order.lines %}{{ line.count }} x {{ line.product }} at {{ line.price }}; {% endfor %}</td>
    <td>{{ order.lines | sum(attribute='price') }}{% if order.note %} ({{ order.note }}){% endif %}</td>
  </tr>{% endfor %}
</table>"""


class Record:
    def __init__(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self, name, value)


def orders(record: Any) -> list[Any]:
    """With `dict`, as they would come from JSON. With `Record`, as from an object mapper."""
    return [
        record(
            id=n,
            customer=record(name=f"Customer <{n}>", address=record(city="Lyon")),
            lines=[record(product=f"part {k}", count=k, price=2.5 * k) for k in range(1, 4)],
            **({"note": "urgent"} if n % 2 else {}),
        )
        for n in range(100)
    ]


def renderers(record: Any, autoescape: bool) -> list[Any]:
    """Jinja's own and ours, for the same page."""
    classes = jinja2.Environment, SiteEnvironment
    return [partial(cls(autoescape=autoescape).from_string(PAGE).render, orders=orders(record)) for cls in classes]


if __name__ == "__main__":
    for record in dict, Record:
        for autoescape in False, True:
            both = renderers(record, autoescape)
            assert both[0]() == both[1]()
            plain, ours = (min(timeit.repeat(each, number=10, repeat=20)) * 100 for each in both)
            print(f"{record.__name__:6} {autoescape=!s:5} {plain:.2f} ms -> {ours:.2f} ms, {plain / ours:.2f}×")
