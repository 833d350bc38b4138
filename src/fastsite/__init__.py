"""A dynamic language runtime for CPython: ask how to perform an operation once, then run the answer at C speed."""

from ._fastsite import ValueType as ValueType
from ._fastsite import boolean as boolean
from ._fastsite import float32 as float32
from ._fastsite import float64 as float64
from ._fastsite import int8 as int8
from ._fastsite import int16 as int16
from ._fastsite import int32 as int32
from ._fastsite import int64 as int64
from ._fastsite import uint8 as uint8
from ._fastsite import uint16 as uint16
from ._fastsite import uint32 as uint32
from ._fastsite import uint64 as uint64

# Importing `typing` would cost more than the rest of the package.
TYPE_CHECKING = False

__version__ = "0.1.0"

# The layers above the core load on first use. Each name here is also imported for type checkers, above.
_LAYER_OF: dict[str, str] = {}


def __getattr__(name: str) -> object:
    if name not in _LAYER_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(__import__(_LAYER_OF[name], globals(), level=1, fromlist=[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAYER_OF})
