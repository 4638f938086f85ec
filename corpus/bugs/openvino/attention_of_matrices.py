"""scaled_dot_product_attention(float32, float32, float32): OpConversionFailure: aten.scaled_dot_product_attention.default: Shape inference input shapes {[?,?],[?,?],[?,?]} (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, y, a):
    return torch.nn.functional.scaled_dot_product_attention(x, y, a)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    y = torch.ones((1, 1), dtype=torch.float32)
    a = torch.ones((1, 1), dtype=torch.float32)
    out = fn(x, y, a)


run(fn)  # Eager is fine.
run(compile_function(fn))
