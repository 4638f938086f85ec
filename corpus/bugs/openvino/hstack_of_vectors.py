"""hstack(list of float32): OpConversionFailure: aten.hstack.default: Axis 1 out of the tensor rank range [-1, 0]. (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(y):
    return torch.hstack([y])


def run(fn):
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(y)


run(fn)  # Eager is fine.
run(compile_function(fn))
