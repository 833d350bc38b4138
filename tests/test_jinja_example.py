"""The example's environment finds and renders what Jinja's own does."""

import asyncio
import collections
import itertools
import types

import pytest

jinja2 = pytest.importorskip("jinja2")

from markupsafe import Markup  # noqa: E402

from examples.jinja_sites import Record, SiteEnvironment, renderers  # noqa: E402
from tests.support import new_class, outcome  # noqa: E402


def failing(error):
    def fail(*args):
        raise error

    return fail


OBJECTS = [
    *({"a": 1, "items": 2, 0: 3}, {}, [1], (), "text", None, 5, list, dict, types.ModuleType("module")),
    *(Record(a=1), Record(), collections.defaultdict(int), collections.namedtuple("Pair", "a b")(1, 2)),
    *[new_class(a=property(failing(error)))() for error in (AttributeError, KeyError, ValueError)],
    *[new_class(__getitem__=failing(error))() for error in (AttributeError, IndexError, ValueError)],
    *(new_class(__getattr__=lambda self, name: name)(), new_class(__getitem__=None)(), jinja2.Undefined(name="gone")),
]
NAMES = ["a", "items", "missing", "__class__", "", Markup("a")]


def found(look_up, obj, key):
    result = outcome(look_up, obj, key)
    return (result._undefined_message,) if isinstance(result, jinja2.Undefined) else result


def test_every_look_up_gives_what_jinjas_does():
    ours, theirs = SiteEnvironment(), jinja2.Environment()
    for _, obj in itertools.product(range(2), OBJECTS):
        for name in NAMES:
            assert found(ours.getattr, obj, name) == found(theirs.getattr, obj, name), (obj, name)
        for key in [*NAMES, 0, 7, True, 1.5, [], slice(1)]:
            assert found(ours.getitem, obj, key) == found(theirs.getitem, obj, key), (obj, key)


def test_a_class_may_change_between_renders():
    template, cls = SiteEnvironment().from_string("{{ x.a }}{{ x['a'] }}"), new_class()
    assert template.render(x=cls()) == ""
    cls.__getitem__ = lambda self, key: "item"
    assert template.render(x=cls()) == "itemitem"
    cls.a = "attribute"
    assert template.render(x=cls()) == "attributeitem"


def test_overlays_and_asynchronous_templates():
    environment = SiteEnvironment(enable_async=True)
    assert asyncio.run(environment.from_string("{{ x.a }}{{ x.b }}").render_async(x={"a": 1})) == "1"
    with pytest.raises(jinja2.UndefinedError, match="no attribute 'b'"):
        environment.overlay(undefined=jinja2.StrictUndefined).from_string("{{ x.b }}").render(x={"a": 1})


@pytest.mark.parametrize(("record", "autoescape"), list(itertools.product([dict, Record], [False, True])))
def test_the_page_is_unchanged(record, autoescape):
    plain, ours = renderers(record, autoescape)
    assert ours() == plain() and "urgent" in ours()
