"""heaviside(bool, bool): OpConversionFailure: aten.isnan.default: The element type of the input tensor must be a floating point number. (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(mask, x):
    return torch.heaviside(x, mask)


def run(fn):
    mask = torch.ones((1,), dtype=torch.bool)
    x = torch.ones((1,), dtype=torch.bool)
    out = fn(mask, x)


run(fn)  # Eager is fine.
run(compile_function(fn))
