"""What an edit is."""

from collections.abc import Callable
from typing import NamedTuple

from conformance_scripts.reduction.draft import Draft


class Sites:
    """Tells an edit which of its opportunities to take. The edit calls `take` once for each."""

    def __init__(self, begin: int, end: int) -> None:
        self.seen = 0
        self._taken = range(begin, end)

    def take(self) -> bool:
        self.seen += 1
        return self.seen - 1 in self._taken

    def were_taken(self) -> bool:
        return bool(self._taken) and self.seen > self._taken.start


Change = Callable[[Draft, Sites], None]


class Edit(NamedTuple):
    """It may break the draft. But each site must leave it simpler, so that the search ends."""

    apply: Change
    # Its sites exclude each other, and the likeliest comes first.
    is_choice: bool = False
