"""Pickles that were stored once load for ever, or are refused by their version.

`python -m tests.travel.test_stored_samples` adds samples for the names in the cargo that have none.
"""

import base64
import functools
import io
import json
import pickle
from pathlib import Path
from unittest import mock

import pytest

from fastsite._pickling import VERSIONS
from fastsite.expr import Span

from .cargo import Point, cargo

PATH = Path(__file__).with_name("samples.json")
SAMPLES = {name: base64.b64decode(text) for name, text in json.loads(PATH.read_text()).items()}


@functools.cache
def formats_in(data):
    with mock.patch("fastsite._pickling.check_format") as check:
        pickle.loads(data)
    return {call.args[0] for call in check.call_args_list}


@pytest.mark.parametrize("name", cargo())
def test_a_stored_sample_loads_and_works(name):
    assert cargo()[name][1](pickle.loads(SAMPLES[name])) in (True, None)


@pytest.mark.parametrize("kind", VERSIONS)
@pytest.mark.parametrize(("change", "advice"), [(-1, "a newer fastsite"), (1, "the fastsite that stored it")])
def test_each_format_has_a_sample_and_refuses_another_version(kind, change, advice, monkeypatch):
    sample = next(data for data in SAMPLES.values() if kind in formats_in(data))
    monkeypatch.setitem(VERSIONS, kind, VERSIONS[kind] + change)
    with pytest.raises(ValueError, match=f"this {kind} was pickled in format .*: load it with {advice}"):
        pickle.loads(sample)


def test_a_struct_is_stored_by_the_names_of_its_fields():
    renamed = pickle.dumps(Point(1, 2), 0).replace(b"Vx\n", b"Vz\n")
    with pytest.raises(TypeError, match="Point has no field 'z'"):
        pickle.loads(renamed)


class Sampler(pickle.Pickler):
    """Leaves this checkout's place out of the positions in trees."""

    def reducer_override(self, obj):
        return (Span, (Path(obj.file).name, *obj[1:])) if type(obj) is Span else NotImplemented


def sample_of(thing):
    Sampler(file := io.BytesIO(), 4).dump(thing)
    return file.getvalue()


if __name__ == "__main__":
    everything = {name: sample_of(thing) for name, (thing, _) in cargo().items()} | SAMPLES
    PATH.write_text(json.dumps({name: base64.b64encode(data).decode() for name, data in everything.items()}, indent=0))
