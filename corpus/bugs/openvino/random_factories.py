"""rand_like(float32): OpConversionFailure: aten.rand_like.default: Got less inputs 1 than expected 3 (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    return torch.rand_like(x)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    torch.manual_seed(0)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
