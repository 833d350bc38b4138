"""One page of orders, by Jinja2 as it comes and with the sites of the example under its look-ups."""

import pytest

from bench.programs import warm
from examples.jinja_sites import Record, renderers


@pytest.mark.parametrize("autoescape", [False, True], ids=["text", "escaped"])
@pytest.mark.parametrize("record", [dict, Record], ids=["dicts", "objects"])
def test_a_jinja_page(race, record, autoescape):
    plain, ours = renderers(record, autoescape)
    assert plain() == ours()
    race({"fastsite": warm(ours), "Jinja2": plain}, {"Jinja2": 1})
