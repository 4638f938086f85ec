"""std_mean(float32): OpConversionFailure: aten.std_mean.correction: [PyTorch Frontend] Index: 1 is out of bounds of input list of len: 1 (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    t, t2 = torch.std_mean(x)
    return t2


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
