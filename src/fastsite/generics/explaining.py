"""What `explain` says of a generic definition and of its instantiations."""

from typing import Any

from .._fastsite import GenericCache, Instantiation
from .constraints import name_of

MOST_SHARERS_SHOWN = 20


def explain_cache(cache: GenericCache) -> str:
    variants = sorted(describe_variant(cache, canonical_args) for canonical_args in cache.variant_args())
    return "\n  ".join([f"{cache!r} has {len(variants)} variant{'s' * (len(variants) != 1)}", *variants])


def explain_instantiation(cache: GenericCache, instantiation: Instantiation) -> str:
    variant = describe_variant(cache, instantiation.canonical_args)
    return f"{instantiation!r} is an instantiation of {cache!r}\n  {variant}"


def describe_variant(cache: GenericCache, canonical_args: tuple[Any, ...]) -> str:
    sharers = sorted(name_of(one) for one in cache.live_instantiations() if one.canonical_args == canonical_args)
    if len(sharers) > MOST_SHARERS_SHOWN:
        sharers[MOST_SHARERS_SHOWN:] = [f"and {len(sharers) - MOST_SHARERS_SHOWN:,} more"]
    verb = "shared by" if object in canonical_args else "used by"
    return f"variant [{', '.join(map(name_of, canonical_args))}], {verb} {', '.join(sharers) or 'nothing alive'}"
