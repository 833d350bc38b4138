"""What one compilation learns, and keeps while it writes its function several times."""

from __future__ import annotations

from collections.abc import Hashable

from ..._fastsite import Code
from .loops import Outlines
from .profile import Profile


class Study:
    def __init__(self, code: Code, speculates: bool) -> None:
        self.profiles: dict[Code, Profile] = {}
        self.root = self.profile(code)
        self.doubts: set[tuple[int, int]] = set()  # by the id of a code and an index
        self.speculates = speculates
        self.assumed: dict[Hashable, Outlines] = {}
        self.not_inlined: set[Hashable] = set()

    def profile(self, code: Code) -> Profile:
        if code not in self.profiles:
            self.profiles[code] = Profile(code)
        return self.profiles[code]
