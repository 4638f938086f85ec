"""The identifiers of a captured program."""

import builtins
import itertools
import keyword
import re
from collections import defaultdict
from collections.abc import Hashable

import torch


class Names:
    """Hands out identifiers. State is seen from outside functions and from inside them."""

    def __init__(self) -> None:
        reserved = {*keyword.kwlist, *dir(builtins), *dir(torch.nn.Module), "torch", "self"}
        self._outside = set(reserved)
        self._inside = set(reserved)
        self._locals: dict[Hashable, str] = {}
        self._counts: defaultdict[str, itertools.count[int]] = defaultdict(
            lambda: itertools.count(1)
        )

    def outer(self, stem: str) -> str:
        return _fresh(stem, self._outside)

    def state(self, stem: str) -> str:
        return _fresh(stem, self._outside, self._inside)

    def local(self, stem: str, key: Hashable = None) -> str:
        """The same name each time, so that two traces of one function agree."""
        if (stem, key) not in self._locals:
            self._locals[stem, key] = _fresh(stem, self._inside)
        return self._locals[stem, key]

    def result(self, stem: str) -> str:
        """A name that no other function has."""
        return _fresh(f"{stem}{next(self._counts[stem])}", self._inside)


def _fresh(stem: str, *scopes: set[str]) -> str:
    stem = re.sub(r"\W+", "_", stem, flags=re.ASCII).strip("_")
    stem = stem if stem[:1].isalpha() else f"x{stem}"
    name, count = stem, 1
    while any(name in scope for scope in scopes):
        count += 1
        name = f"{stem}_{count}"
    for scope in scopes:
        scope.add(name)
    return name
