"""Compiles each kernel for sm_90 as Inductor would, down to the cubin, which is never run."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import triton
import triton.runtime.cache
from torch._inductor.runtime.triton_heuristics import CachingAutotuner

from conformance_worker.triton_sim.device import H100
from conformance_worker.triton_sim.faults import CompilationError

_VECTOR_ACCESS = re.compile(r"\b(ld|st)\.global\S*\.v\d")
_DIAGNOSTIC = re.compile(r"(?:error|fatal)\s*: (.*)")


@dataclass(frozen=True)
class Binary:
    # The block sizes and warps that it was built for.
    config: Any
    # Whether it reads or writes several words at once, which needs them to be aligned.
    is_vectorized: bool


def install() -> None:
    CachingAutotuner.precompile = _precompile
    # The stock key is a digest of half a gigabyte, which takes seconds in each new process.
    triton.runtime.cache.triton_key = lambda: f"{triton.__version__} {triton.__file__}"


def binary_of(kernel: CachingAutotuner) -> Binary:
    if not hasattr(kernel, "simulated_binary"):
        kernel.simulated_binary = _build(kernel)
    binary: Binary = kernel.simulated_binary
    return binary


def _precompile(kernel: CachingAutotuner, *_: Any, **__: Any) -> None:
    binary_of(kernel)


def _build(kernel: CachingAutotuner) -> Binary:
    """A GPU would time Inductor's candidates, and any may win. Large blocks simulate fastest."""
    for config in sorted(kernel.configs, key=_block_size, reverse=True):
        compiled = _compile(kernel, config)
        if compiled.metadata.shared <= H100.shared_memory_per_block_optin:
            return Binary(config, bool(_VECTOR_ACCESS.search(compiled.asm["ptx"])))
    raise CompilationError(f"out of resource: shared memory\n\n{kernel.fn.src}")


def _block_size(config: Any) -> int:
    size = 1
    for name, value in config.kwargs.items():
        size *= value if name.endswith("BLOCK") else 1
    return size


def _compile(kernel: CachingAutotuner, config: Any) -> Any:
    with _diagnostics() as diagnostics:
        try:
            return kernel._precompile_config(config).kernel
        except (OSError, MemoryError):
            raise
        except Exception as error:
            diagnostics.seek(0)
            summary = _summary(error, diagnostics.read())
    raise CompilationError(f"Triton cannot compile for sm_90: {summary}\n\n{kernel.fn.src}")


def _summary(error: BaseException, diagnostics: str) -> str:
    """Triton's front end leads with the source, and its passes say why only on standard error."""
    while error.__cause__ is not None:
        error = error.__cause__
    if hasattr(error, "error_message"):
        return str(error.error_message or type(error).__name__)
    if found := _DIAGNOSTIC.search(f"{error}\n{diagnostics}"):
        return found[1]
    return f"{type(error).__name__}: {error}"


@contextlib.contextmanager
def _diagnostics() -> Iterator[IO[str]]:
    with tempfile.TemporaryFile("w+", errors="replace") as file:
        original = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            yield file
        finally:
            os.dup2(original, 2)
            os.close(original)
