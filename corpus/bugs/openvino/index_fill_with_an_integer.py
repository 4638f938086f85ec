"""index_fill(float32, int64): OpConversionFailure: aten.index_fill.int_Scalar: Data type and updates type are required to be the same. Got: f32 and: i... (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, index):
    return torch.index_fill(x, -2, index, 7)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    index = torch.zeros((1,), dtype=torch.int64)
    out = fn(x, index)


run(fn)  # Eager is fine.
run(compile_function(fn))
