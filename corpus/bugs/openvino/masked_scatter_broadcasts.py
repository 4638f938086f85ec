"""masked_scatter(float32, bool, float32): OpConversionFailure: aten.masked_scatter.default: Last dimension of indices can be at most the rank of inputs (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(k, x, y):
    return k.masked_scatter(x, y)


def run(fn):
    k = torch.ones((1,), dtype=torch.float32)
    x = torch.ones((1, 1), dtype=torch.bool)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(k, x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
