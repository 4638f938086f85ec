"""take_along_dim(float32, int64): OpConversionFailure: aten.take_along_dim.default: data and indices rank must be equal. But instead got: 1 and 2 (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, index):
    return torch.take_along_dim(x, index)


def run(fn):
    x = torch.tensor([1.0, 2.0], dtype=torch.float32)
    index = torch.ones((1, 1), dtype=torch.int64)
    out = fn(x, index)


run(fn)  # Eager is fine.
run(compile_function(fn))
