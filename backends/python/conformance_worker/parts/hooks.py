"""Puts a function in front of one of PyTorch's, for the length of a run."""

import contextlib
import functools
import importlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

# It is given the function that it stands in for, and then that function's arguments.
Hook = Callable[..., Any]


def find(path: str) -> Any:
    """What `MODULE` or `MODULE:NAME` names, or None on a release that lacks it."""
    module, _, name = path.partition(":")
    try:
        owner = importlib.import_module(module)
        return getattr(owner, name) if name else owner
    except (ImportError, AttributeError):
        return None


@contextlib.contextmanager
def hooked(path: str, attribute: str, hook: Hook) -> Iterator[None]:
    """Does nothing on a release that lacks the function."""
    owner = find(path)
    original = getattr(owner, "__dict__", {}).get(attribute)
    if original is None:
        yield
        return

    @functools.wraps(original)
    def replacement(*arguments: Any, **keywords: Any) -> Any:
        return hook(original, *arguments, **keywords)

    setattr(owner, attribute, replacement)
    try:
        yield
    finally:
        setattr(owner, attribute, original)


def is_compiling_program() -> bool:
    """False while Inductor traces its own patterns, which it keeps for every later program."""
    return torch._guards.TracingContext.try_get() is not None
