"""The order of signatures. It agrees with the package's on ambiguous tables too, where programs rely on its pick."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from .variadic import isvariadic

Signature = tuple[type, ...]


class AmbiguityWarning(Warning):
    """Two signatures can match one call, and neither is the more specific."""


def _is_open(signature: Sequence[type]) -> bool:
    return bool(signature) and isvariadic(signature[-1])


def _aligned(longer: Sequence[type], shorter: Sequence[type]) -> Iterator[tuple[type, type]]:
    """Repeats the variadic end of the shorter one."""
    return zip(longer, itertools.chain(shorter, itertools.cycle(shorter[-1:])), strict=False)


def accepts(signature: Signature, types: Sequence[type]) -> bool:
    fits = len(types) >= len(signature) - 1 if _is_open(signature) else len(types) == len(signature)
    return fits and all(itertools.starmap(issubclass, _aligned(types, signature)))


def supercedes(a: Sequence[type], b: Sequence[type]) -> bool:
    """Whether `a` is at least as specific as `b`."""
    if len(a) != len(b) and not (_is_open(b) and (len(a) > len(b) or len(b) == 1)):
        return False
    return all(itertools.starmap(issubclass, _aligned(a, b)))


def consistent(a: Sequence[type], b: Sequence[type]) -> bool:
    """Whether the classes are related in each position, so that one call could match both."""
    shorter, longer = sorted((a, b), key=len)
    if not shorter:
        return not longer or isvariadic(longer[0])
    if len(a) != len(b) and not _is_open(shorter):
        return False
    return all(issubclass(x, y) or issubclass(y, x) for x, y in _aligned(longer, shorter))


def ambiguous(a: Sequence[type], b: Sequence[type]) -> bool:
    return consistent(a, b) and not supercedes(a, b) and not supercedes(b, a)


def ambiguities(signatures: Iterable[Sequence[type]]) -> set[tuple[Signature, Signature]]:
    """The ambiguous pairs that no third signature settles."""
    every = sorted(map(tuple, signatures), key=hash)
    return {
        (a, b)
        for a, b in itertools.combinations(every, 2)
        if ambiguous(a, b) and not any(supercedes(third, a) and supercedes(third, b) for third in every)
    }


def super_signature(signatures: Sequence[Sequence[type]]) -> list[type]:
    """The class with the longest ancestry in each position."""
    return [max(column, key=lambda cls: len(cls.__mro__)) for column in zip(*signatures, strict=False)]


def ordering(signatures: Iterable[Sequence[type]]) -> list[Signature]:
    """Each signature before those that it supersedes."""
    every = list(map(tuple, signatures))
    followers = {
        a: [b for b in every if supercedes(a, b) and (not supercedes(b, a) or hash(a) > hash(b))] for a in every
    }
    waiting = dict.fromkeys(every, 0)
    for follower in itertools.chain.from_iterable(followers.values()):
        waiting[follower] += 1
    ready = sorted((each for each in every if not waiting[each]), key=lambda each: not followers[each])
    order = []
    while ready:
        order.append(ready.pop())
        for follower in followers[order[-1]]:
            waiting[follower] -= 1
            if not waiting[follower]:
                ready.append(follower)
    if len(order) < len(every):
        raise ValueError("these signatures supersede each other in a circle, so they have no order")
    return order
