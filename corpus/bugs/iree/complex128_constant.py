"""IREE fails on this module. Seen with iree-base-compiler 3.14.0."""

import functools
from collections.abc import Callable
from math import inf, nan  # noqa: F401
from typing import Any

import iree.compiler
import iree.runtime
import numpy as np


# A reduction sends the same module again and again, with other data.
@functools.lru_cache(16)
def load(module: str, dialect: str) -> Callable[..., list[Any]]:
    """Compiles a module of MLIR. What that gives takes NumPy's arrays, and returns them."""
    flags = ["--iree-llvmcpu-target-cpu=host", "--mlir-disable-threading"]
    if "f64" in module:
        # Only the system's C library has functions such as `sin` in double precision.
        flags += ["--iree-input-demote-f64-to-f32=false", "--iree-llvmcpu-link-embedded=false"]
    binary = iree.compiler.compile_str(
        module, input_type=dialect, target_backends=["llvm-cpu"], extra_args=flags
    )
    loaded = iree.runtime.load_vm_flatbuffer(binary, driver="local-sync")

    def run(*inputs: Any) -> list[Any]:
        results = loaded.main(*inputs)
        if not isinstance(results, tuple | list):
            results = [] if results is None else [results]
        return [np.array(result.to_host()) for result in results]

    return run


def execute(module: str, inputs: list[Any]) -> list[Any]:
    """For StableHLO."""
    return load(module, "stablehlo")(*inputs)


MODULE = """
module {
  func.func @main() -> (tensor<complex<f64>>) {
    %0 = stablehlo.constant dense<(2., 1.)> : tensor<complex<f64>>
    return %0 : tensor<complex<f64>>
  }
}
"""

inputs = []
outputs = execute(MODULE, inputs)
