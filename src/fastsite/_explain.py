"""`explain`: the façade that lets each layer describe its own objects, and the description of a call site."""

from types import MethodType

from ._fastsite import BoundRule, CallSite, HotRules

_MOST_LISTED = 20


def explain(subject: object, /, *args: object, **kwargs: object) -> str:
    """Describe what `subject` has learned or, given arguments, what it would do with them."""
    if isinstance(subject, MethodType):
        return explain(subject.__func__, *([subject.__self__, *args] if args or kwargs else []), **kwargs)
    # A class may be the subject, and then its own __explain__ is for its instances.
    if not isinstance(subject, type) and hasattr(subject, "__explain__"):
        return str(subject.__explain__(*args, **kwargs))
    if describe := getattr(type(subject), "__explain__", None):
        return str(describe(subject, *args, **kwargs))
    if isinstance(subject, CallSite):
        return explain_site(subject, *args, **kwargs)
    raise TypeError(f"cannot explain a {type(subject).__qualname__!r} object: it is not one of fastsite's")


def explain_site(site: CallSite, /, *args: object, **kwargs: object) -> str:
    if args or kwargs:
        return f"this call runs {name_of(CallSite.lookup(site, *args, **kwargs))}"
    # Through the class, since a function's own attributes may have the same names.
    stats, target, rules, shared, maxsize, binder = (
        getattr(CallSite, name).__get__(site)
        for name in ("stats", "target", "rules", "shared_rules", "maxsize", "binder")
    )
    title = getattr(site, "__qualname__", None) or f"site of {type(binder).__qualname__}"
    lines = [
        f"{title}: {stats.hits} hits, {stats.shared_hits} from L2, {stats.binds} binds, {stats.evictions} evictions"
    ]
    if stats.rebind_reason:
        lines.append(f"{'unstable' if stats.unstable else 'bound again'}: {stats.rebind_reason}")
    if isinstance(target, HotRules):
        lines.append("L0, by share of recent calls:")
        lines += [f"  {share:4.0%}  {_describe(rule)}" for rule, share in zip(target, target.shares, strict=True)]
    else:
        lines.append(f"pinned to {name_of(target)}")
    lines += _level(f"L1, {len(rules)} of at most {maxsize} rules:", rules)
    if binder.shared_maxsize:
        lines += _level(f"L2, {len(shared)} of at most {binder.shared_maxsize} rules:", shared)
    return "\n".join(lines)


def name_of(target: object) -> str:
    return getattr(target, "__qualname__", None) or repr(target)


def _describe(rule: BoundRule) -> str:
    nargs, keywords = rule.call_shape
    shape = ", ".join([*"_" * nargs, *(f"{keyword}=" for keyword in keywords)])
    return f"({shape}) if {rule.guard!r} -> {name_of(rule.target)}{' [ended]' if rule.ended else ''}"


def _level(heading: str, rules: list[BoundRule]) -> list[str]:
    listed = sorted(f"  {_describe(rule)}" for rule in rules[:_MOST_LISTED])
    return [heading, *listed, *([f"  and {len(rules) - len(listed)} more"] if len(rules) > len(listed) else [])]
