"""Turns `triton.language` into the interpreter's for the length of a launch.

Triton would decide that once, on import, and could then no longer compile.
"""

import contextlib
import functools
import types
from collections.abc import Iterator
from typing import Any

import numpy as np
import triton.language as tl
from triton.language.extra import libdevice
from triton.language.extra.cuda import libdevice as cuda_libdevice
from triton.language.semantic import TritonSemantic
from triton.runtime import interpreter
from triton.runtime.jit import JITFunction

from conformance_worker.triton_sim.hooks import Change, changed
from conformance_worker.triton_sim.interpreter import folds
from conformance_worker.triton_sim.interpreter.builder import Builder
from conformance_worker.triton_sim.interpreter.memory import Memory

builder = interpreter.interpreter_builder = Builder()
_semantic = interpreter.interpreter_semantic = TritonSemantic(builder)


@contextlib.contextmanager
def interpreting(memory: Memory) -> Iterator[None]:
    """Meanwhile a kernel is a function, which runs one block."""
    with changed([*_changes(), (builder, "memory", memory)]), np.errstate(all="ignore"):
        yield


def _call(function: JITFunction, *arguments: Any, **keywords: Any) -> Any:
    if not hasattr(function, "interpreted"):
        function.interpreted = interpreter.FunctionRewriter(function.fn).rewrite_ast()
    return function.interpreted(*arguments, **keywords)


def _bind(function: JITFunction, tensor: Any, _: Any = None) -> Any:
    return function if tensor is None else types.MethodType(function, tensor)


@functools.cache
def _changes() -> list[Change]:
    scope = interpreter._patch_lang(types.SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    stock = {(owner, name): vars(owner)[name] for owner, name, _ in scope._changes}
    scope.restore()
    return [
        *((owner, name, value) for (owner, name), value in stock.items()),
        *((module, "reduce", folds.reduce) for module in (tl, tl.core)),
        *((module, "associative_scan", folds.associative_scan) for module in (tl, tl.core)),
        # The compiler too replaces the portable declarations with CUDA's.
        *(
            (libdevice, name, functools.partial(function, _semantic=_semantic))
            for name, function in vars(cuda_libdevice).items()
            if tl.core.is_builtin(function)
        ),
        (JITFunction, "__call__", _call),
        (JITFunction, "__get__", _bind),
    ]
