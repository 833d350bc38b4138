"""Says which overload a call gets, or why it gets none."""

from __future__ import annotations

import inspect
from collections.abc import Iterable

from .annotations import describe
from .matching import NO, UNKNOWN
from .patterns import Alternative, Pattern, is_subset, when
from .ranking import ALL_ARGUMENTS, Candidate
from .resolution import Resolution
from .signatures import Overload

_MOST_LISTED = 10


class NoMatchError(TypeError):
    """No overload takes these arguments."""

    __module__ = "fastsite"


class AmbiguityError(TypeError):
    """Several overloads take these arguments, and none of them is the most specific."""

    __module__ = "fastsite"


class _Text(str):
    __slots__ = ()
    __repr__ = str.__str__


def heading(name: str, overload: Overload) -> str:
    parameters = [
        each if each.annotation is each.empty else each.replace(annotation=_Text(describe(each.annotation)))
        for each in overload.parameters
    ]
    return f"{name}{inspect.Signature(parameters)}" + (f" [priority {overload.priority}]" if overload.priority else "")


def listing(name: str, remarks: Iterable[tuple[Overload, str]]) -> list[str]:
    remarks = list(remarks)
    lines = [
        f"  {heading(name, overload)} at {overload.location}{remark and ': '}{remark}"
        for overload, remark in remarks[:_MOST_LISTED]
    ]
    return lines + [f"  and {len(remarks) - len(lines)} more"] * (len(remarks) > len(lines))


def _call(name: str, resolution: Resolution) -> str:
    labels = [f"{argument}=" if isinstance(argument, str) else "" for argument in resolution.shape.arguments]
    classes = [label + describe(type(value)) for label, value in zip(labels, resolution.values, strict=True)]
    return f"{name}({', '.join(classes)})"


def failure(name: str, resolution: Resolution) -> tuple[type[Exception], str]:
    """For a resolution that needs no more tests and has no single winner."""
    call = _call(name, resolution)
    if resolution.unresolved:
        remarks = [
            (each.overload, f"in the annotation of {parameter!r}, {reason}")
            for each in resolution.unresolved
            for parameter, reason in each.fit.unresolved.items()
        ]
        lines = [f"{call} needs an annotation that cannot be resolved:", *listing(name, remarks)]
        return NameError, "\n".join([*lines, f"If that overload is left over from an earlier run, `del {name}` first."])
    if resolution.blind:
        lines = [
            f"{call} depends on the elements of an iterator or of another object that is not a collection,",
            "and dispatch never consumes one. Pass a collection, or leave the element type out of:",
            *listing(name, [(each.overload, _why_not(each, resolution)) for each in resolution.blind]),
        ]
        return TypeError, "\n".join(lines)
    if resolution.best:
        lines = [f"{call} is ambiguous between:", *listing(name, [(each.overload, "") for each in resolution.best])]
        return AmbiguityError, "\n".join([*lines, _advice(name, resolution)])
    kind = "next overload" if resolution.skipped else "overload"
    return NoMatchError, "\n".join([f"no {kind} matches {call}", *listing(name, _rejections(resolution))])


def account(name: str, resolution: Resolution) -> str:
    if len(resolution.best) != 1 or resolution.unresolved or resolution.blind:
        error, message = failure(name, resolution)
        return f"{error.__name__}: {message}"
    (winner,) = resolution.best
    lines = [f"{_call(name, resolution)} runs", *listing(name, [(winner.overload, "")])]
    losers = [
        (each.overload, _why_beaten(each, winner, resolution)) for each in resolution.matching if each is not winner
    ]
    others = listing(name, losers + _rejections(resolution))
    return "\n".join(lines + ["and not"] * bool(others) + others)


def _why_beaten(loser: Candidate, winner: Candidate, resolution: Resolution) -> str:
    if not resolution.ranking.is_as_specific(loser, winner) and resolution.ranking.beats(winner, loser):
        return "it matches, but is less specific"
    if loser.overload.priority < winner.overload.priority:
        return "it matches, but has a lower priority"
    return "it matches, but loses the tie"


def _rejections(resolution: Resolution) -> list[tuple[Overload, str]]:
    """The nearest first."""
    left_out = resolution.skipped | {each.overload for each in resolution.matching}
    candidates = [Candidate(fit, resolution.values) for fit in resolution.shape.fits if fit.overload not in left_out]
    candidates.sort(key=lambda each: len(each.refuted_at))
    return [(each.overload, _why_not(each, resolution)) for each in candidates] + resolution.shape.misfits


def _why_not(candidate: Candidate, resolution: Resolution) -> str:
    tests = resolution.tests_with(candidate, NO) or resolution.tests_with(candidate, UNKNOWN)
    if not candidate.refuted_at and not tests:
        return "it could not have won, so its values were not tested"
    position = candidate.refuted_at[0] if candidate.refuted_at else tests[0].position
    is_unknown = not candidate.refuted_at and resolution.verdicts[tests[0].key] == UNKNOWN
    if position == ALL_ARGUMENTS:
        names = " and ".join(sorted(variable.__name__ for variable in candidate.fit.tied))
        return f"the arguments {'may' if is_unknown else 'do'} not agree on {names}"
    parameter, wanted = candidate.fit.parameters[position].name, candidate.fit.patterns[position].annotation
    found = describe(type(resolution.values[position]))
    return f"{parameter!r} is {found}, which {'may or may' if is_unknown else 'does'} not match {wanted}"


def _advice(name: str, resolution: Resolution) -> str:
    tied, ranking = resolution.best, resolution.ranking
    if not resolution.values:
        return f"To settle it, define {name}(), or give one of them a higher priority."
    if all(ranking.is_as_specific(a, b) and _same_patterns(a, b) for a in tied for b in tied):
        return "They ask for the same. Remove one, or give one a higher priority."
    annotations = [_meet(position, resolution) for position in range(len(resolution.values))]
    if None in annotations:
        return "No annotation lies within them all. To settle it, give one of them a higher priority."
    parameters = [f"{each.name}: {text}" for each, text in zip(tied[0].fit.parameters, annotations, strict=True)]
    return f"To settle it, define {name}({', '.join(parameters)}), or give one of them a higher priority."


def _same_patterns(a: Candidate, b: Candidate) -> bool:
    return all(map(is_subset, a.fit.patterns, b.fit.patterns))


def _narrowest(patterns: list[Pattern]) -> str | None:
    return next((a.annotation for a in patterns if all(is_subset(a, b) for b in patterns)), None)


def _meet(position: int, resolution: Resolution) -> str | None:
    """An annotation that the argument matches, and that is as specific as those of all the overloads that tie."""
    if narrowest := _narrowest([each.fit.patterns[position] for each in resolution.best]):
        return narrowest
    value = resolution.values[position]
    alternatives = [each.narrowed[position][0] for each in resolution.best]
    text = describe(type(value))
    if any(each.literal for each in alternatives):
        text = f"Literal[{value if hasattr(value, '_name_') else repr(value)}]"
    elif any(each.subclass_of is not None for each in alternatives):
        text = f"type[{describe(value)}]"
    elif containers := [each for each in alternatives if each.inspects_parts]:
        if not hasattr(type(value), "__class_getitem__"):
            return None
        text += f"[{_meet_of_parts(containers, type(value))}]"
    predicates = dict.fromkeys(repr(when(predicate)) for each in alternatives for predicate in each.predicates)
    return f"Annotated[{text}, {', '.join(predicates)}]" if predicates else text


def _meet_of_parts(containers: list[Alternative], cls: type) -> str:
    model = max(containers, key=lambda each: each.layout != "each")
    parts = [
        _narrowest([each.parts[0 if each.layout == "each" else i] for each in containers if _covers(each, model, i)])
        for i in range(len(model.parts))
    ]
    open_end = ["..."] if cls is tuple and model.layout == "each" else []
    return ", ".join([part or "Never" for part in parts] + open_end) or "()"


def _covers(container: Alternative, model: Alternative, part: int) -> bool:
    return not (container.layout == "each" and model.layout == "items" and part == 1)
