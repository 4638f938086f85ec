"""The parts that one run has met, in the order in which they should be suspected."""

import enum
import functools
import inspect
import itertools
import linecache
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from conformance_worker.failures import short_path
from conformance_worker.protocol import Json


class Rank(enum.IntEnum):
    """The first part whose absence mends a case is blamed, so each must precede what hides it."""

    # What goes wrong around any operator, and would otherwise be blamed on each one in turn.
    SHARED = enum.auto()
    # A reduced program has a second call only if what the first leaves behind matters.
    BETWEEN_CALLS = enum.auto()
    # Compiling each call afresh also keeps sizes from becoming dynamic.
    GUARDS = enum.auto()
    FAKE_KERNEL = enum.auto()
    LOWERING = enum.auto()
    CODE_GENERATION = enum.auto()
    # With every lowering off there is no generated code left to blame.
    LINKING_LOWERING = enum.auto()
    # A rewrite cannot repair a wrong decomposition, but a decomposition can feed a wrong rewrite.
    REWRITE = enum.auto()
    COMPLEX_RULE = enum.auto()
    DECOMPOSITION = enum.auto()
    MECHANISM = enum.auto()
    # With one of these off, little of the compiler runs at all.
    LAST_RESORT = enum.auto()


@dataclass(frozen=True)
class Part:
    name: str
    rank: Rank
    source: str = ""
    # Whether unrelated bugs can live in it.
    broad: bool = False


class Ledger:
    def __init__(self, off: Collection[str], on_change: Callable[[], None]) -> None:
        self._off = frozenset(off)
        self._on_change = on_change
        self._clock = itertools.count()
        self._met: dict[str, tuple[Part, int]] = {}
        # Whether every lowering and decomposition counts as off.
        self.keeps_eager_kernels = False

    def is_off(self, name: str) -> bool:
        return name in self._off

    def now(self) -> int:
        return next(self._clock)

    def note(self, part: Part, since: int | None = None) -> None:
        """Within a rank, the part that began to act last comes first."""
        before = self.to_json()
        known, _ = self._met.get(part.name, (part, 0))
        kept = known if known.broad else part
        self._met[part.name] = kept, self.now() if since is None else since
        if self.to_json() != before:
            self._on_change()

    def forget(self, name: str) -> None:
        self._met.pop(name, None)

    def allows(self, part: Part) -> bool:
        """Whether the part may act. If so, it is noted."""
        if self.is_off(part.name):
            return False
        self.note(part)
        return True

    def to_json(self) -> list[Json]:
        ordered = sorted(self._met.values(), key=lambda met: (met[0].rank, -met[1]))
        return [{"name": p.name, "source": p.source, "broad": p.broad} for p, _ in ordered]


def source_of(function: object) -> str:
    """Where a function is defined, beneath its decorators."""
    code = getattr(innermost(function), "__code__", None)
    return f"{short_path(code.co_filename)}:{code.co_firstlineno}" if code else ""


def first_line(file: str, pattern: str) -> str:
    """The first line of a file that begins with `pattern`, as a source."""
    lines = enumerate(linecache.getlines(file), 1)
    return next((f"{short_path(file)}:{n}" for n, line in lines if re.match(pattern, line)), "")


def innermost(function: object) -> Any:
    while callable(function):
        function = inspect.unwrap(function)
        if not isinstance(function, functools.partial):
            break
        function = function.func
    return function
