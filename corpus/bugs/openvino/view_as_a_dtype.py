"""view(float32, float32): OpConversionFailure: aten.view.dtype: Shape inference input shapes {[?,?],[]} (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(n):
    return n.view(torch.float32)


def run(fn):
    n = torch.ones((1, 1), dtype=torch.float32)
    out = fn(n)


run(fn)  # Eager is fine.
run(compile_function(fn))
