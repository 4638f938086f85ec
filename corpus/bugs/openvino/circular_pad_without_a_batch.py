"""pad(float32, mode): OpConversionFailure: aten.pad.default: Axis 2 out of the tensor rank range [-2, 1]. (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    return torch.nn.functional.pad(x, [1, 1], mode="circular")


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
