"""Everything in the cargo goes to a worker, works there, and comes back."""

import multiprocessing
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import cloudpickle
import pytest

import fastsite as fs
from tests.support import run_python

from . import cargo

NAMES = list(cargo.cargo())


def check_by_name(name, thing, kind):
    """Plain pickle cannot send the checks, which are lambdas."""
    return cargo.inspect_on_arrival(thing, cargo.cargo()[name][1], kind)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_multiprocessing(method):
    # Other tests leave threads, of which Python warns at a fork.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pool = multiprocessing.get_context(method).Pool(1)
    with pool:
        for name, (thing, check) in cargo.cargo().items():
            job = pool.apply_async(check_by_name, (name, thing, type(thing).__name__))
            assert check(job.get(timeout=120)) in (True, None), name


def as_main(source):
    """Runs the cargo as a script, and then `source`."""
    return run_python(f"exec(compile(open({cargo.__file__!r}).read(), {cargo.__file__!r}, 'exec'))\n{source}")


def test_cloudpickle_copies_what_a_script_defines_to_a_worker_without_its_source():
    script = """
import cloudpickle, pickle, subprocess, sys
things = cargo()
jobs = [cloudpickle.dumps((inspect_on_arrival, *each, type(each[0]).__name__)) for each in things.values()]
worker = '''
import cloudpickle, inspect, linecache, pickle, sys
linecache.getlines = lambda *args, **kwargs: []
jobs = map(pickle.loads, pickle.load(sys.stdin.buffer))
pickle.dump([cloudpickle.dumps(run(*args)) for run, *args in jobs], sys.stdout.buffer)
'''
done = subprocess.run([sys.executable, "-c", worker], input=pickle.dumps(jobs), stdout=subprocess.PIPE, check=True)
for (name, (_, check)), data in zip(things.items(), pickle.loads(done.stdout), strict=True):
    assert check(pickle.loads(data)) in (True, None), name
print(len(things))
"""
    assert as_main(script) == str(len(NAMES))


def test_a_local_dask_cluster():
    pytest.importorskip("distributed")
    script = """
from distributed import Client, LocalCluster
options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster, Client(cluster) as client:
    things = cargo()
    jobs = {name: client.submit(inspect_on_arrival, *each, type(each[0]).__name__) for name, each in things.items()}
    for name, job in jobs.items():
        assert things[name][1](job.result(timeout=120)) in (True, None), name
    print(client.gather(client.map(fibonacci, range(7))), client.submit(size, ["a", ["b"]]).result())
"""
    assert as_main(script) == "[0, 1, 1, 2, 3, 5, 8] 2"


@pytest.fixture
def by_value():
    cloudpickle.register_pickle_by_value(cargo)
    yield
    cloudpickle.unregister_pickle_by_value(cargo)


@pytest.mark.parametrize("name", NAMES)
def test_a_pickle_holds_nothing_that_was_learned(name, by_value):
    thing, check = cargo.cargo()[name]
    previous = fs.configure(threshold=1)
    try:
        cold = pickle.loads(cloudpickle.dumps(thing))
        _, before = cloudpickle.dumps(cold), cloudpickle.dumps(cold)  # pickling fills in a name
        assert check(cold) in (True, None) and check(cold) in (True, None)
        copy = pickle.loads(after := cloudpickle.dumps(cold))
    finally:
        fs.configure(**previous)
    assert len(after) <= len(before) * 1.02
    if issubclass(type(copy), fs.CallSite):
        assert copy.stats.rules == 0
    if type(copy) is fs.Function:
        assert not copy.code.is_prepared


def test_what_a_module_has_goes_by_name():
    for function in cargo.size, cargo.depth, cargo.describe, cargo.fibonacci, cargo.count_above, cargo.Solid.weight:
        assert pickle.loads(pickle.dumps(function)) is pickle.loads(cloudpickle.dumps(function)) is function


def test_a_copy_keeps_its_choice_of_tier_and_shares_globals_with_the_rest_of_its_pickle(by_value):
    typed, recursive = pickle.loads(cloudpickle.dumps((cargo.sum_x, cargo.fibonacci)))
    assert typed.code.policy.threshold == 2
    assert typed.__globals__ is recursive.__globals__
    assert recursive.__globals__["fibonacci"] is recursive is not cargo.fibonacci
    assert "items" not in typed.__globals__


def test_a_copy_of_a_dispatched_function_takes_new_overloads(by_value):
    copy = pickle.loads(cloudpickle.dumps(cargo.depth))
    copy.register(str, len)
    assert (copy(["abc"]), cargo.depth(["abc"])) == (4, 1)


def test_an_instantiation_is_still_immutable():
    with pytest.raises(TypeError, match="immutable"):
        fs.Array[fs.int8].item_type = fs.int16


@pytest.mark.parametrize("arguments", [[], pytest.param(["dask"], marks=pytest.mark.slow)], ids=str)
def test_the_example(arguments):
    if arguments:
        pytest.importorskip("distributed")
    example = Path(__file__).parents[2] / "examples" / "workers.py"
    done = subprocess.run([sys.executable, example, *arguments], capture_output=True, text=True, timeout=300)
    expected = ["a path of length 5000.0", "numbers up to 999", "numbers up to 2.5"]
    assert done.stdout.splitlines() == expected, done.stderr


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_worker_returns_a_closure_of_the_main_script(method, tmp_path):
    (tmp_path / "script.py").write_text(f"""
import multiprocessing, fastsite as fs
SCALE = 10
def make(n):
    return fs.compile(lambda x: x * SCALE + n)
if __name__ == "__main__":
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        print(pool.apply(make, (2,))(1))
""")
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True, timeout=120) == "12\n"
