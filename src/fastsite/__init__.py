"""A dynamic language runtime for CPython: ask how to perform an operation once, then run the answer at C speed."""

from ._fastsite import Assumption as Assumption
from ._fastsite import Binder as Binder
from ._fastsite import BindingError as BindingError
from ._fastsite import BoundRule as BoundRule
from ._fastsite import Call as Call
from ._fastsite import CallSite as CallSite
from ._fastsite import Cancelled as Cancelled
from ._fastsite import Function as Function
from ._fastsite import GenericCache as GenericCache
from ._fastsite import Guard as Guard
from ._fastsite import Instantiation as Instantiation
from ._fastsite import LimitExceeded as LimitExceeded
from ._fastsite import Primitive as Primitive
from ._fastsite import Rule as Rule
from ._fastsite import Shape as Shape
from ._fastsite import Shaped as Shaped
from ._fastsite import SiteStats as SiteStats
from ._fastsite import ValueType as ValueType
from ._fastsite import boolean as boolean
from ._fastsite import float32 as float32
from ._fastsite import float64 as float64
from ._fastsite import guest_stack as guest_stack
from ._fastsite import int8 as int8
from ._fastsite import int16 as int16
from ._fastsite import int32 as int32
from ._fastsite import int64 as int64
from ._fastsite import raising as raising
from ._fastsite import uint8 as uint8
from ._fastsite import uint16 as uint16
from ._fastsite import uint32 as uint32
from ._fastsite import uint64 as uint64

# Importing `typing` would cost more than the rest of the package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import overload as overload

    from ._compile import compile as compile
    from ._explain import explain as explain
    from .binding import AmbiguousMemberError as AmbiguousMemberError
    from .binding import DynamicObject as DynamicObject
    from .binding import Expando as Expando
    from .binding import Fields as Fields
    from .binding import Language as Language
    from .binding import MetaObject as MetaObject
    from .binding import Request as Request
    from .binding import bridged as bridged
    from .binding import checked as checked
    from .binding import new_instance as new_instance
    from .binding import python as python
    from .compiler import Cancellation as Cancellation
    from .compiler import Errors as Errors
    from .compiler import limits as limits
    from .compiler.tiering.reports import stats as stats
    from .compiler.tiering.scheduler import finish_compiling as finish_compiling
    from .compiler.tiering.settings import configure as configure
    from .generics.constraints import ReferenceType as ReferenceType
    from .generics.sequences import Array as Array
    from .generics.sequences import Vector as Vector
    from .generics.structs import struct as struct
    from .overloads.decorators import dispatch as dispatch
    from .overloads.decorators import overloaded as overloaded
    from .overloads.patterns import when as when
    from .overloads.reports import AmbiguityError as AmbiguityError
    from .overloads.reports import NoMatchError as NoMatchError
    from .overloads.resolvers import by_type as by_type
    from .overloads.resolvers import by_value as by_value
    from .overloads.signatures import NEXT as NEXT
    from .overloads.single import singledispatch as singledispatch
    from .overloads.single import singledispatchmethod as singledispatchmethod
    from .quoting.generic import generic as generic
    from .quoting.quoting import quote as quote

__version__ = "0.1.0"

# The layers above the core load on first use. Each name here is also imported for type checkers, above.
_LAYER_OF: dict[str, str] = {
    "Array": "generics.sequences",
    "ReferenceType": "generics.constraints",
    "Vector": "generics.sequences",
    "struct": "generics.structs",
    "AmbiguityError": "overloads.reports",
    "NEXT": "overloads.signatures",
    "NoMatchError": "overloads.reports",
    "dispatch": "overloads.decorators",
    "overload": "overloads.decorators",
    "overloaded": "overloads.decorators",
    "when": "overloads.patterns",
    "by_type": "overloads.resolvers",
    "by_value": "overloads.resolvers",
    "Errors": "compiler",
    "AmbiguousMemberError": "binding",
    "DynamicObject": "binding",
    "Expando": "binding",
    "Fields": "binding",
    "MetaObject": "binding",
    "Request": "binding",
    "bridged": "binding",
    "checked": "binding",
    "new_instance": "binding",
    "Language": "binding",
    "python": "binding",
    "compile": "_compile",
    "generic": "quoting.generic",
    "quote": "quoting.quoting",
    "Cancellation": "compiler",
    "limits": "compiler",
    "configure": "compiler.tiering.settings",
    "finish_compiling": "compiler.tiering.scheduler",
    "stats": "compiler.tiering.reports",
    "explain": "_explain",
    "singledispatch": "overloads.single",
    "singledispatchmethod": "overloads.single",
}


def get_include() -> str:
    """The folder that holds fastsite.h and fastsite.pxd."""
    import os.path

    return os.path.join(os.path.dirname(__file__), "include")


def __getattr__(name: str) -> object:
    if name not in _LAYER_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(__import__(_LAYER_OF[name], globals(), level=1, fromlist=[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAYER_OF})
