"""Translates `match`. A pattern becomes a test, which leaves what it captures in temporaries."""

from __future__ import annotations

import ast

from ... import expr as E
from .base import ABSENT, NONE, NOTHING, TRUE, Steps, sequence
from .exceptions import ExceptionTranslator
from .support import matching

Captures = dict[str, E.Variable]
_EQUAL = ast.Eq()


def _is_wildcard(pattern: ast.pattern) -> bool:
    return isinstance(pattern, (ast.MatchAs, ast.MatchStar)) and pattern.name is None


def _then_true(action: E.Node) -> E.Node:
    return E.block(action, TRUE)


def _has_flag(subject: E.Node, flag: int) -> E.Node:
    return E.and_(E.call(matching.flags_of, E.call(type, subject)), flag)


class PatternTranslator(ExceptionTranslator):
    def visit_Match(self, node: ast.Match) -> E.Node:
        steps, cases, mark = Steps(), [], len(self.known)
        subject = steps.copy(E.convert(self.visit(node.subject), object))
        release = E.Assign(subject, NONE)  # as CPython does, before the body of a case
        for case in node.cases:
            test = self.case_test(case, subject)
            cases.append((test, sequence([release, *self.statements(case.body)])))
            self.forget(mark)
        tree: E.Node = NOTHING
        for test, body in reversed(cases):
            tree = E.if_(test, body, tree)
        return steps.finish(tree)

    def case_test(self, case: ast.match_case, subject: E.Node) -> E.Node:
        steps, captures = Steps(), Captures()
        tests = [_Pattern(self, steps, captures).test(case.pattern, subject)]
        if captures:
            tests.append(_then_true(sequence([self.store(name, value) for name, value in captures.items()])))
        if case.guard is not None:
            tests.append(self.test(case.guard))
        return self.at(case.pattern, steps.finish(E.truth(E.and_also(*tests))))


class _Pattern:
    """The pattern of one case."""

    def __init__(self, translator: PatternTranslator, steps: Steps, captures: Captures) -> None:
        self.translator, self.steps, self.captures = translator, steps, captures

    def test(self, pattern: ast.pattern, subject: E.Node) -> E.Node:
        """The subject is a variable."""
        tests = getattr(self, type(pattern).__name__)(pattern, subject)
        return self.translator.at(pattern, E.and_also(*tests)) if tests else TRUE

    def capture(self, name: str | None, value: E.Node) -> list[E.Node]:
        if name is None:
            return []
        if name not in self.captures:
            self.captures[name] = self.steps.temporary()
        return [_then_true(E.Assign(self.captures[name], value))]

    def each(self, patterns: list[ast.pattern], values: list[E.Variable]) -> list[E.Node]:
        pairs = zip(patterns, values, strict=True)
        return [self.test(pattern, value) for pattern, value in pairs]

    def temporaries(self, patterns: list[ast.pattern]) -> list[E.Variable]:
        return [self.steps.temporary() for _ in patterns]

    def parts(self, found: E.Node, patterns: list[ast.pattern]) -> list[E.Node]:
        """`found` gives a list with a value for each pattern, or None."""
        held, values = self.steps.temporary(), self.temporaries(patterns)
        return [E.is_not(E.Assign(held, found), None), _then_true(E.unpack(held, values)), *self.each(patterns, values)]

    def MatchValue(self, pattern: ast.MatchValue, subject: E.Node) -> list[E.Node]:
        return [self.translator.binary(_EQUAL, subject, self.translator.visit(pattern.value))]

    def MatchSingleton(self, pattern: ast.MatchSingleton, subject: E.Node) -> list[E.Node]:
        return [E.is_(subject, pattern.value)]

    def MatchAs(self, pattern: ast.MatchAs, subject: E.Node) -> list[E.Node]:
        inner = [] if pattern.pattern is None else [self.test(pattern.pattern, subject)]
        return [*inner, *self.capture(pattern.name, subject)]

    def MatchStar(self, pattern: ast.MatchStar, subject: E.Node) -> list[E.Node]:
        return self.capture(pattern.name, subject)

    def MatchOr(self, pattern: ast.MatchOr, subject: E.Node) -> list[E.Node]:
        return [E.or_else(*[self.test(each, subject) for each in pattern.patterns])]

    def MatchSequence(self, pattern: ast.MatchSequence, subject: E.Node) -> list[E.Node]:
        patterns, tests = pattern.patterns, [_has_flag(subject, matching.SEQUENCE)]
        star = next((index for index, each in enumerate(patterns) if isinstance(each, ast.MatchStar)), None)
        if star is None:
            tests.append(E.eq(E.length(subject), len(patterns)))
        elif len(patterns) > 1:
            tests.append(E.ge(E.length(subject), len(patterns) - 1))
        if all(map(_is_wildcard, patterns)):
            return tests
        values = self.temporaries(patterns)
        if star is None or not _is_wildcard(patterns[star]):
            return [*tests, _then_true(E.unpack(subject, values, star)), *self.each(patterns, values)]
        # As in CPython, the items that `*_` stands for are not fetched, and no index is negative.
        for index, (each, value) in enumerate(zip(patterns, values, strict=True)):
            if not _is_wildcard(each):
                key = index if index < star else E.convert(E.sub(E.length(subject), len(patterns) - index), object)
                tests += _then_true(E.Assign(value, E.index(subject, key))), self.test(each, value)
        return tests

    def MatchMapping(self, pattern: ast.MatchMapping, subject: E.Node) -> list[E.Node]:
        tests: list[E.Node] = [_has_flag(subject, matching.MAPPING)]
        keys: E.Node = E.constant(())
        if pattern.keys:
            given = self.translator.tuple_of(pattern, self.translator.items(pattern.keys))
            keys = self.steps.temporary()
            tests.append(E.ge(E.length(subject), len(pattern.keys)))
            tests += self.parts(E.call(matching.values_for, subject, E.Assign(keys, given)), pattern.patterns)
        return [*tests, *self.capture(pattern.rest, E.call(matching.rest_of, subject, keys))]

    def MatchClass(self, pattern: ast.MatchClass, subject: E.Node) -> list[E.Node]:
        cls, names = self.steps.temporary(), tuple(pattern.kwd_attrs)
        is_class = E.type_is(E.Assign(cls, self.translator.visit(pattern.cls)), type)
        tests: list[E.Node] = [E.or_else(is_class, E.throw(E.call(matching.not_a_class))), E.type_is(subject, cls)]
        if pattern.patterns:
            found = E.call(matching.attributes_of, subject, cls, len(pattern.patterns), names)
            return [*tests, *self.parts(found, pattern.patterns + pattern.kwd_patterns)]
        values = self.temporaries(pattern.kwd_patterns)
        for name, value in zip(names, values, strict=True):
            tests.append(E.is_not(E.Assign(value, E.call(getattr, subject, name, ABSENT)), ABSENT))
        return [*tests, *self.each(pattern.kwd_patterns, values)]
