"""add(complex128, complex literal): wrong output shape (in translation of aten.add)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x):
    return torch.add(x, 2 + 1j)


def run(fn):
    x = torch.tensor([1 + 2j], dtype=torch.complex128)
    out = fn(x)
    return out


expected = run(fn).shape
actual = run(compile_function(fn)).shape
assert actual == expected, f"the shape is {actual} instead of {expected}"
