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
  func.func @main(%arg0: tensor<3x3xcomplex<f32>>, %arg1: tensor<1x3x3xcomplex<f32>>) -> (tensor<1x3xcomplex<f32>>) {
    %0 = "stablehlo.reshape"(%arg0) : (tensor<3x3xcomplex<f32>>) -> tensor<1x3x3xcomplex<f32>>
    %1 = stablehlo.constant dense<(0., 0.)> : tensor<1x3x5xcomplex<f32>>
    %2 = stablehlo.constant dense<true> : tensor<1x3x3xi1>
    %3 = stablehlo.constant dense<false> : tensor<i1>
    %4 = "stablehlo.pad"(%2, %3) {edge_padding_low = array<i64: 0, 0, 1>, edge_padding_high = array<i64: 0, 0, 1>, interior_padding = array<i64: 0, 0, 0>} : (tensor<1x3x3xi1>, tensor<i1>) -> tensor<1x3x5xi1>
    %5 = stablehlo.constant dense<(0., 0.)> : tensor<complex<f32>>
    %6 = "stablehlo.pad"(%0, %5) {edge_padding_low = array<i64: 0, 0, 1>, edge_padding_high = array<i64: 0, 0, 1>, interior_padding = array<i64: 0, 0, 0>} : (tensor<1x3x3xcomplex<f32>>, tensor<complex<f32>>) -> tensor<1x3x5xcomplex<f32>>
    %7 = "stablehlo.select"(%4, %6, %1) : (tensor<1x3x5xi1>, tensor<1x3x5xcomplex<f32>>, tensor<1x3x5xcomplex<f32>>) -> tensor<1x3x5xcomplex<f32>>
    %8 = "stablehlo.slice"(%7) {start_indices = array<i64: 0, 0, 0>, limit_indices = array<i64: 1, 3, 3>, strides = array<i64: 1, 1, 1>} : (tensor<1x3x5xcomplex<f32>>) -> tensor<1x3x3xcomplex<f32>>
    %9 = "stablehlo.slice"(%7) {start_indices = array<i64: 0, 0, 1>, limit_indices = array<i64: 1, 3, 4>, strides = array<i64: 1, 1, 1>} : (tensor<1x3x5xcomplex<f32>>) -> tensor<1x3x3xcomplex<f32>>
    %10 = "stablehlo.slice"(%7) {start_indices = array<i64: 0, 0, 2>, limit_indices = array<i64: 1, 3, 5>, strides = array<i64: 1, 1, 1>} : (tensor<1x3x5xcomplex<f32>>) -> tensor<1x3x3xcomplex<f32>>
    %11 = "stablehlo.reshape"(%8) : (tensor<1x3x3xcomplex<f32>>) -> tensor<1x3x1x3xcomplex<f32>>
    %12 = "stablehlo.reshape"(%9) : (tensor<1x3x3xcomplex<f32>>) -> tensor<1x3x1x3xcomplex<f32>>
    %13 = "stablehlo.reshape"(%10) : (tensor<1x3x3xcomplex<f32>>) -> tensor<1x3x1x3xcomplex<f32>>
    %14 = "stablehlo.reshape"(%arg1) : (tensor<1x3x3xcomplex<f32>>) -> tensor<1x1x9xcomplex<f32>>
    %15 = "stablehlo.concatenate"(%11, %12, %13) {dimension = 2 : i64} : (tensor<1x3x1x3xcomplex<f32>>, tensor<1x3x1x3xcomplex<f32>>, tensor<1x3x1x3xcomplex<f32>>) -> tensor<1x3x3x3xcomplex<f32>>
    %16 = "stablehlo.reshape"(%15) : (tensor<1x3x3x3xcomplex<f32>>) -> tensor<1x1x9x3xcomplex<f32>>
    %17 = "stablehlo.reshape"(%14) : (tensor<1x1x9xcomplex<f32>>) -> tensor<1x1x1x9xcomplex<f32>>
    %18 = "stablehlo.reshape"(%17) : (tensor<1x1x1x9xcomplex<f32>>) -> tensor<1x1x9xcomplex<f32>>
    %19 = "stablehlo.reshape"(%16) : (tensor<1x1x9x3xcomplex<f32>>) -> tensor<1x9x3xcomplex<f32>>
    %20 = "stablehlo.dot_general"(%18, %19) {dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]>} : (tensor<1x1x9xcomplex<f32>>, tensor<1x9x3xcomplex<f32>>) -> tensor<1x1x3xcomplex<f32>>
    %21 = "stablehlo.reshape"(%20) : (tensor<1x1x3xcomplex<f32>>) -> tensor<1x1x1x3xcomplex<f32>>
    %22 = "stablehlo.reshape"(%21) : (tensor<1x1x1x3xcomplex<f32>>) -> tensor<1x1x3xcomplex<f32>>
    %23 = "stablehlo.reshape"(%22) : (tensor<1x1x3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    return %23 : tensor<1x3xcomplex<f32>>
  }
}
"""

inputs = [
    np.array(
        [
            [complex(1.0, 2.0), complex(2.0, 3.0), complex(3.0, 4.0)],
            [complex(4.0, 5.0), complex(5.0, 6.0), complex(6.0, 7.0)],
            [complex(7.0, 8.0), complex(8.0, 2.0), complex(9.0, 3.0)],
        ],
        "complex64",
    ),
    np.array(
        [
            [
                [complex(1.0, 2.0), complex(2.0, 3.0), complex(3.0, 4.0)],
                [complex(4.0, 5.0), complex(5.0, 6.0), complex(6.0, 7.0)],
                [complex(7.0, 8.0), complex(8.0, 2.0), complex(9.0, 3.0)],
            ]
        ],
        "complex64",
    ),
]
outputs = execute(MODULE, inputs)
