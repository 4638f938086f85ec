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
  func.func @main() -> (tensor<2x1x2xcomplex<f32>>) {
    %0 = stablehlo.constant dense<(0., 0.)> : tensor<2x1x2xcomplex<f32>>
    %1 = stablehlo.constant dense<2.> : tensor<f64>
    %2 = "stablehlo.convert"(%1) : (tensor<f64>) -> tensor<complex<f32>>
    %3 = "stablehlo.reshape"(%2) : (tensor<complex<f32>>) -> tensor<1x1x1xcomplex<f32>>
    %4 = "stablehlo.broadcast_in_dim"(%3) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xcomplex<f32>>) -> tensor<2x1x2xcomplex<f32>>
    %5 = "stablehlo.multiply"(%0, %4) : (tensor<2x1x2xcomplex<f32>>, tensor<2x1x2xcomplex<f32>>) -> tensor<2x1x2xcomplex<f32>>
    %6 = "stablehlo.negate"(%5) : (tensor<2x1x2xcomplex<f32>>) -> tensor<2x1x2xcomplex<f32>>
    %7 = stablehlo.constant dense<0.> : tensor<2x1x2xf32>
    %8 = stablehlo.constant dense<1> : tensor<i64>
    %9 = "stablehlo.convert"(%8) : (tensor<i64>) -> tensor<complex<f32>>
    %10 = "stablehlo.reshape"(%9) : (tensor<complex<f32>>) -> tensor<1x1x1xcomplex<f32>>
    %11 = "stablehlo.broadcast_in_dim"(%10) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xcomplex<f32>>) -> tensor<2x1x2xcomplex<f32>>
    %12 = "stablehlo.convert"(%7) : (tensor<2x1x2xf32>) -> tensor<2x1x2xcomplex<f32>>
    %13 = "stablehlo.multiply"(%11, %12) : (tensor<2x1x2xcomplex<f32>>, tensor<2x1x2xcomplex<f32>>) -> tensor<2x1x2xcomplex<f32>>
    %14 = "stablehlo.multiply"(%13, %6) : (tensor<2x1x2xcomplex<f32>>, tensor<2x1x2xcomplex<f32>>) -> tensor<2x1x2xcomplex<f32>>
    %15 = "stablehlo.add"(%0, %14) : (tensor<2x1x2xcomplex<f32>>, tensor<2x1x2xcomplex<f32>>) -> tensor<2x1x2xcomplex<f32>>
    return %15 : tensor<2x1x2xcomplex<f32>>
  }
}
"""

inputs = []
outputs = execute(MODULE, inputs)
