"""Changes to PyTorch and Triton: for good, or for a while."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

# An owner, the name of one of its attributes, and a value for that.
Change = tuple[Any, str, Any]

_ABSENT = object()


def intercept(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """`hook` is given the function that it stands in for, and then that function's arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def replacement(*arguments: Any, **keywords: Any) -> Any:
        return hook(original, *arguments, **keywords)

    setattr(owner, name, replacement)


@contextlib.contextmanager
def changed(changes: Iterable[Change]) -> Iterator[None]:
    """Quicker than `unittest.mock`, which matters for the hundreds of changes of each launch."""
    before = []
    try:
        for owner, name, value in changes:
            before.append((owner, name, vars(owner).get(name, _ABSENT)))
            setattr(owner, name, value)
        yield
    finally:
        for owner, name, value in reversed(before):
            if value is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, value)
