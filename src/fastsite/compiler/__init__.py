"""The compiler: lowers expression trees to IR, and makes functions of them."""

from .._fastsite import Function as Function
from .code import GuestFrame as GuestFrame
from .errors import Errors as Errors
from .limiting import Cancellation as Cancellation
from .limiting import limits as limits
from .tiers import Interpreter as Interpreter
from .tiers import Tier as Tier
from .tiers import compile as compile
