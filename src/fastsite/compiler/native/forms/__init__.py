"""The inline forms of operations. Whatever has none here is run by its helper."""

from . import (  # noqa: F401
    arrays,
    calls,
    control,
    global_names,
    items,
    iteration,
    light,
    members,
    numbers,
    scalars,
    sites,
    structs,
    variables,
)
