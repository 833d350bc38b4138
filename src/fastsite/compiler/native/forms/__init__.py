"""The inline forms of operations. Whatever has none here is run by its helper."""

from . import arrays, calls, control, global_names, items, iteration, members, numbers, scalars, variables

__all__ = [
    "arrays", "calls", "control", "global_names", "items", "iteration", "members", "numbers", "scalars", "variables"
]  # fmt: skip
