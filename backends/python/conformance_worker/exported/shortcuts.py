"""Spares a worker what `run_decompositions` does anew for each program. No result changes."""

import functools
import typing

import torch._export.utils
import torch._ops


def take_shortcuts() -> None:
    # It looks up every composite operator of C++ once for each library, to make sure it is loaded.
    utils = torch._export.utils
    utils._materialize_cpp_cia_ops = functools.cache(utils._materialize_cpp_cia_ops)
    # It evaluates an annotation some ten thousand times, and only this `Callable` has a cache.
    torch._ops.Callable = typing.Callable
