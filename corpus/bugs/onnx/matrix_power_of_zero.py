"""linalg.matrix_power(float32): wrong output shape (in translation of aten.linalg_matrix_power)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x):
    return torch.linalg.matrix_power(x, 0)


def run(fn):
    x = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(x)
    return out


expected = run(fn).shape
actual = run(compile_function(fn)).shape
assert actual == expected, f"the shape is {actual} instead of {expected}"
