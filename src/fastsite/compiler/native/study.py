"""What one compilation learns, and keeps while it writes its function several times."""

from __future__ import annotations

from collections.abc import Hashable
from weakref import WeakSet

from ..._fastsite import Code
from .loops import Outlines
from .profile import Profile

calling_out: WeakSet[Code] = WeakSet()
"""The functions that a draft has tried to inline, and found to need their frames."""


class Study:
    def __init__(self, code: Code, speculates: bool, is_thrifty: bool = False) -> None:
        self.profiles: dict[Code, Profile] = {}
        self.root = self.profile(code)
        self.doubts: set[tuple[int, int]] = set()  # by the id of a code and an index
        self.speculates = speculates
        self.is_thrifty = is_thrifty  # whether the program pays for the time that this takes
        self.assumed: dict[Hashable, Outlines] = {}
        self.not_inlined: set[Hashable] = set()
        self.has_reached_limit = False  # on the depth or the amount of inlining

    def profile(self, code: Code) -> Profile:
        if code not in self.profiles:
            self.profiles[code] = Profile(code)
        return self.profiles[code]
