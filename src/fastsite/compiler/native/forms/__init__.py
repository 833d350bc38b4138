"""The inline forms of operations. Whatever has none here is run by its helper."""

from . import arrays, calls, control, global_names, items, iteration, light, members, numbers, scalars, sites, variables  # noqa: F401
