"""Binders, predicates, targets and finalizers that misbehave."""

import gc
import traceback

import pytest

import fastsite as fs
from fastsite import Guard, Rule
from tests.support import new_class, returning, run_python, site_of


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "None, which is not a Rule"),
        (abs, "<built-in function abs>, which is not a Rule"),
        (Rule(Guard.exact_type(0, str), abs), r"a rule that fails its own test: type\(args\[0\]\) is str is false"),
        (Rule(Guard.exact_class(0, int), abs), "a rule that fails its own test"),
        (Rule(Guard.identical(0, None), abs), "a rule that fails its own test"),
        (Rule(Guard.equal(0, True), abs), "a rule that fails its own test"),
        (Rule(Guard.equal(0, (1,)), abs), "a rule that fails its own test"),
        (Rule(Guard.test(returning(False)), abs), "a rule that fails its own test"),
        (Rule(Guard.exact_type(1, int), abs), "a rule that guards argument 1, which the call does not have"),
        (Rule(Guard.exact_type("key", int), abs), "a rule that guards argument 'key'"),
    ],
)
def test_a_wrong_answer_names_the_binder(answer, message):
    class Sloppy(fs.Binder):
        def bind(self, call):
            return answer

    site = fs.CallSite(Sloppy())
    with pytest.raises(fs.BindingError, match=r"Sloppy\.bind\(\) returned " + message):
        site(1)
    assert (site.stats.binds, site.rules) == (1, [])


def shape_in_passing(value):
    fs.Fields(value)["passing"] = 1
    guard = Guard.shape(0, fs.Shape.of(value))
    del fs.Fields(value)["passing"]
    return guard


def class_in_passing(value):
    former, value.__class__ = type(value), new_class()
    guard = Guard.exact_type(0, type(value))
    value.__class__ = former
    return guard


def state_in_passing(value):
    return Guard.test(lambda value: hasattr(value, "passing"))


@pytest.mark.parametrize(
    ("make", "look"),
    [
        (lambda: fs.Shaped(fs.Shape()), shape_in_passing),
        (new_class(), class_in_passing),
        (new_class(), state_in_passing),
    ],
)
def test_a_binder_is_asked_again_if_what_it_saw_has_been_undone(make, look):
    """As another thread may do, between the binder's look and the check of its rule."""
    looks = [look] * 3

    def answer(value):
        if looks:
            return Rule(looks.pop()(value), returning("stale"))
        return Rule(Guard.exact_type(0, type(value)), returning("fresh"))

    site = site_of(answer)
    assert site(make()) == "fresh"
    assert len(site.rules) == 1


def test_a_binder_that_raises_caches_nothing():
    site = site_of(lambda x: Rule(Guard.equal(0, x), returning(1 // x)))
    for _ in range(2):
        pytest.raises(ZeroDivisionError, site, 0)
        assert site(1) == 1
    assert site.stats.binds == 3


def test_a_predicate_that_raises_leaves_the_site_sound():
    site = site_of(lambda x: Rule(Guard.test(lambda x: 1 / x), abs))
    assert site(-1) == 1
    pytest.raises(ZeroDivisionError, site, 0)
    assert (site(-2), site.stats.binds) == (2, 1)


def test_a_binder_and_a_target_can_call_their_own_site():
    def answer(n):
        below = site(n - 1) if n else 0
        return Rule(Guard.equal(0, n), lambda n: below + n if n % 2 or not n else site(n - 1) + n)

    site = site_of(answer, maxsize=200)
    assert site(100) == site(100) == 5050


@pytest.mark.parametrize("clearer", ["binder", "predicate", "target", "eq"])
def test_clearing_the_site_in_the_middle_of_a_call(clearer):
    def maybe_clear(who):
        if who == clearer:
            site.cache_clear()
            gc.collect(0)
        return True

    key = new_class(__hash__=returning(1), __eq__=lambda a, b: maybe_clear("eq"))

    def answer(x):
        maybe_clear("binder")
        guard = Guard.equal(0, x) & Guard.test(lambda x: maybe_clear("predicate"))
        result = ["alive"]
        return Rule(guard, lambda x: maybe_clear("target") and result[0])

    site = site_of(answer)
    assert [site(key()) for _ in range(20)] == ["alive"] * 20


def test_a_rule_bound_across_a_clearing_is_not_kept():
    state = ["old"]

    def answer():
        result, state[0] = state[0], "new"
        if result == "old":
            site.cache_clear()
        return Rule(Guard(), returning(result))

    site = site_of(answer)
    assert (site(), site(), site(), site.stats.binds) == ("old", "new", "new", 2)


def test_a_finalizer_can_use_the_site_that_released_it():
    budget = iter(range(1000, 1500))
    wrong = []

    class Target:
        def __init__(self, n):
            self.n = n

        def __call__(self, n):
            return self.n

        def __del__(self):
            n = next(budget, None)
            if n is not None and site(n) != n:
                wrong.append(n)
            if n is not None and n % 7 == 0:
                site.cache_clear()

    site = site_of(lambda n: Rule(Guard.equal(0, n), Target(n)), maxsize=3)
    site.binder.shared_maxsize = 0
    assert [site(n) for n in range(300)] == list(range(300))
    site.cache_clear()
    assert (wrong, next(budget, None)) == ([], None)


def fail(*args):
    raise ValueError


@pytest.mark.parametrize(
    ("function", "frames"),
    [
        (site_of(lambda x: Rule(Guard(), fail)), ["fail"]),
        (site_of(fail), ["bind", "fail"]),
        (site_of(lambda x: Rule(Guard(), fs.raising(ValueError))), []),
        (fs.by_type(fail), ["fail"]),
        (fs.by_value(returning(fail)), ["fail"]),
        (fs.singledispatch(fail), ["fail"]),
        (new_class(method=fs.singledispatchmethod(fail))().method, ["fail"]),
    ],
)
def test_tracebacks_show_only_the_users_frames(function, frames):
    for _ in range(40):
        try:
            function(1)
        except ValueError as error:
            assert [frame.name for frame in traceback.extract_tb(error.__traceback__)][1:] == frames
        else:
            pytest.fail("nothing was raised")


@pytest.mark.parametrize("stack_size", [0, 128 * 1024])
@pytest.mark.parametrize(
    "runaway",
    [
        "f = fs.singledispatch(lambda x: f(x))",
        "f = fs.by_type(lambda cls: f)",
        "f = fs.by_type(lambda cls: f(0))",
        "f = fs.CallSite(fs.Binder()); f.pin(f)",
        "f = type('A', (), {'m': fs.singledispatchmethod(lambda self, x: self.m(x))})().m",
    ],
)
def test_runaway_recursion_is_an_error_whatever_the_limit(runaway, stack_size):
    source = f"""
        import sys, threading, fastsite as fs
        sys.setrecursionlimit(10**8)
        {runaway}
        def run():
            try:
                f(0)
            except RecursionError:
                print("refused")
        if {stack_size}:
            threading.stack_size({stack_size})
            threading.Thread(target=run).start()
        else:
            run()
    """
    assert run_python(source) == "refused"


def test_objects_made_without_their_constructors_do_not_crash():
    source = """
        import fastsite._fastsite as core
        todo, seen = [object], set()
        while todo:
            cls = todo.pop()
            seen.add(cls)
            todo += type.__subclasses__(cls)
        tried = 0
        for cls in [cls for cls in seen if cls.__module__ == core.__name__]:
            try:
                blank = cls.__new__(cls)
            except TypeError:
                continue
            tried += 1
            for use in (repr, lambda x: x(), lambda x: x(1, 2), *(lambda x, n=n: getattr(x, n)() for n in dir(cls))):
                try:
                    use(blank)
                except Exception:
                    pass
        print(tried > 5)
    """
    assert run_python(source) == "True"
