"""clamp(int64): RuntimeError: Cannot find a compatible OpOverload for aten.clamp with the provided arguments. Tried overloads: Overload ... (in passes/type_promotion.py:find_compatible_op_overload)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x):
    return x.clamp(True, 2)


def run(fn):
    x = torch.ones((1,), dtype=torch.int64)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
