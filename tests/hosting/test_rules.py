import gc
import types
import warnings
from collections import ChainMap
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsite.hosting import CompileError, ScriptError, ScriptRuntime, ScriptTimeout
from fastsite.languages.rules import STANDARD_FUNCTIONS

from ..support import run_threads

RECORD = {"n": 7, "x": 2.5, "s": "Ab", "xs": [3, 1, 2], "d": {"k": (1, 2)}, "none": None, "big": 10**9, "é": True}


def new_engine(**options):
    engine = ScriptRuntime(**options).engine("rules")
    engine.allow(**STANDARD_FUNCTIONS)
    return engine


RULES = new_engine()


def ours(text, record=RECORD):
    try:
        rule = RULES.compile(text)
        # Later calls take shorter ways.
        (answer,) = {repr(rule(record)) for _ in range(3)}
        return answer
    except ScriptError as error:
        return error.kind


def pythons(text):
    try:
        return repr(eval(text, dict(RECORD)))
    except Exception as error:
        return type(error).__name__


def _compound(part):
    forms = [
        *[f"({{}} {op} {{}})" for op in "+ - * / // % & | ^ >> < <= == != > in and or".split()],  # noqa: SIM905
        *("({} not in {})", "({} < {} <= {})", "({} in {} in {})", "({} if {} else {})", "(not {})", "(-{})", "(~{})"),
        *("[{}, {}]", "({}, *{})", "{{{}: {}}}", "({})[{}]", "({})[{}:{}]", "({}).real", "len({})", "max({}, {})"),
        *("[(n, {}) for n in {} if {}]", "any({} for x in {})", "{{s: {} for s in {}}}", "({} is None)", "({}) ** 2"),
    ]
    return st.builds(str.format, st.sampled_from(forms), part, part, part)


ATOMS = ["n", "x", "s", "xs", "d", "none", "é", "missing", "0", "1", "-2", "0.5", "'k'", "None", "[1, 7]", "{7}"]


@given(st.recursive(st.sampled_from(ATOMS), _compound, max_leaves=8))
def test_generated_rules_mean_what_python_says(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert ours(text) == pythons(text)


@pytest.mark.parametrize(
    "text",
    [
        *("f'{s!r:>{n}} {x:.1f} {n}'", "'%5s|%d%%' % (s, n)", "'%(k)s' % d", "{**d, 'j': 1}", "{n % 2 for n in xs}"),
        *("[a + b for k, (a, b) in d.items()]", "[y for x in [xs] for y in x]", "[n for n in [n]], n", "xs[::-1]"),
        *("sum(a * b for a in xs for b in xs if a < b if b)", "[a for a, b in [xs]]", "max(*xs, key=abs)", "round(x)"),
        *(
            "1 ** big",
            "(-1) ** big",
            "0 << big",
            "'' * big",
            "2 ** -n",
            "x ** big",
            "n << 70",
            "2 ** 1000 * n",
            "s * -big",
        ),
        *("1 / 0", "none and 1 / 0", "xs in [[3, 1, 2]]", "xs in {1}", "missing in 1 / 0", "s.lower().startswith('a')"),
    ],
)
def test_chosen_rules_mean_what_python_says(text):
    assert ours(text) == pythons(text)


def test_layout():
    assert ours("\ufeff  # adults\r\n\tn > 1\r\n  and s  # why\r\n") == "'Ab'"
    for text, place in ("\n  n >\n > 1", (3, 2)), ("n) or (n", (1, 2)), ("", (1, 1)), (" 'é' + é._x", (1, 8)):
        assert [(each.line, each.column) for each in RULES.diagnostics(text)] == [place]
    with pytest.raises(ScriptError) as caught:
        RULES.compile("  n > 1\n  and 'é' < nobody")(RECORD)
    assert (caught.value.kind, caught.value.line, caught.value.column) == ("NameError", 2, 13)


def test_the_names_that_a_rule_reads():
    rule = RULES.compile("b if a else [v + c for v in v if len(v)] + [min, b.d, f'{e}', max(f, key=abs)]")
    assert rule.names == ("b", "a", "c", "v", "min", "e", "f")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("__import__('os')", "the function '__import__' is not allowed"),
        ("xs.append(1)", "the method 'append' is not allowed"),
        ("'{0.__class__}'.format(n)", "the method 'format' is not allowed"),
        ("xs[0]()", "only a function's name"),
        ("s.__class__", "private"),
        ("f'{s._\uff3fclass__}'", "private"),
        ("(n for n in xs).gi_frame", "private"),
        ("lambda: 1", "lambda is not allowed"),
        ("(n := 1)", "assignment is not allowed"),
        ("(yield)", "yield is not allowed"),
        ("max(xs, **d)", "not allowed"),
        ("[1 for d['k'] in xs]", "only names"),
        ("n = 1", "syntax"),
        ("n; n", "syntax"),
        ("9 ** 9 ** 9", "power would have more than"),
        ("'a' * 10 ** 10", "repetition would have more than"),
        ("-" * 151 + "n", "nested more than 150"),
        ("n" + " + n" * 20_000, "nested"),
        ("n" + " " * 100_000, "longer than"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_refused_before_running(text, reason):
    with pytest.raises(CompileError, match=reason):
        RULES.compile(text)


def test_rules_at_the_limits_run():
    assert ours("-" * 149 + "n") == "-7"
    assert ours(" or ".join(f"n == {each}" for each in range(3000))) == "True"
    assert ours("len(s * 500_000), 2 ** (n + 99_993) > 0") == "(1000000, True)"


@pytest.mark.parametrize(
    "text",
    [
        *("n ** big", "n ** n ** n ** n", "n << big", "s * big", "big * xs", "[[0] * 10**4] * 10**4", "half ** -big"),
        *("n ** 30000 * n ** 30000", "f'{n:{big}}'", "f'{x:.{big}f}'", "'%1000000000d' % n", "'%*d' % (big, n)"),
        *("'%(k)1000000000s' % d", "round(n, -big)", "[0 for a in s * 999 for b in s * 999 if none]", "s * 500_001"),
        "[a + a for a in [s * 400_000]]",
        "[a * a for a in [a * a for a in [n ** 15000]]]",
    ],
)
def test_what_is_too_large(text):
    assert ours(text, RECORD | {"half": Fraction(1, 2)}) == "TooLarge"


def test_only_what_the_host_allows_can_be_called():
    class Account:
        def balance(self):
            return 5

        def get(self, *args):
            raise AssertionError("it was called")

    engine, record = new_engine(), {"account": Account(), "xs": [1], "len": Account().get}
    engine.allow(Account.balance, double=lambda n: 2 * n)
    assert engine.execute("double(account.balance()) + len(xs)", record) == 11
    for text in "account.get(1)", "max(xs, key=account.get)", "[max(xs, key=f) for f in [len]]":
        with pytest.raises(ScriptError, match=r"TypeError: .* not (an )?allowed"):
            engine.execute(text, record)
    rule = engine.compile("account.balance()")
    assert rule(record) == 5
    Account.balance = Account.get
    with pytest.raises(ScriptError, match="not allowed"):
        rule(record)
    assert ScriptRuntime().engine("rules").diagnostics("len('')")
    with pytest.raises(ValueError, match="keyword argument"):
        engine.allow(lambda: 0)
    assert new_engine(private_members=True).execute("xs.__class__", record) is list


def test_any_mapping_is_a_record_and_is_only_read():
    class Reading(dict):
        def __getitem__(self, name):
            reads.append(name)
            return 0

    reads, engine = [], new_engine()
    rule = engine.compile("price * 2 if price else limit")
    engine.runtime.globals.limit = 100
    records = ChainMap({}, {"price": 1}), types.MappingProxyType({"price": Decimal("1.5")}), {"price": 0}
    assert list(map(rule, records)) == [2, 3, 100] and records[2] == {"price": 0}
    assert rule(engine.runtime.create_scope(types.SimpleNamespace(price=4))) == 8
    assert (rule(Reading(other=1)), reads) == (0, ["price", "limit"])
    assert list(map(engine.compile("limit"), [{}, {"limit": 1}])) == [100, 1]
    with pytest.raises(TypeError, match="a record is a mapping, not list"):
        rule([1])


def test_many_threads_share_a_rule():
    rule = RULES.compile("sum(n * k for k in xs) if 0 <= n < 1000 else s.upper()")

    def work(offset):
        for n in range(offset, 2000, 4):
            assert rule({"n": n, "xs": [1, 2], "s": f"a{n}"}) == (3 * n if n < 1000 else f"A{n}")

    run_threads(*[lambda offset=offset: work(offset) for offset in range(4)], gc.collect)


def test_a_rule_keeps_to_its_runtimes_time_limit():
    with pytest.raises(ScriptTimeout):
        RULES.execute("[sorted(xs) and 0 for n in xs]", {"xs": range(10**5)}, timeout=0.01)
    with pytest.raises(ScriptTimeout):
        new_engine(timeout=0.01).compile("[sorted(xs) and 0 for n in xs]")({"xs": range(10**5)})
