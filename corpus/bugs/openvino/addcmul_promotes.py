"""addcmul(int64, int64, float32): OpConversionFailure: aten.addcmul.default: Arguments do not have the same element type (arg0 element type: i64, arg1 ele... (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(n, k, y):
    return n.addcmul(k, y)


def run(fn):
    n = torch.ones((1,), dtype=torch.int64)
    k = torch.ones((1,), dtype=torch.int64)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(n, k, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
