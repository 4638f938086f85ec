"""isneginf, aminmax on float32: OpConversionFailure: aten.amax.default: Element type of data input must be numeric. Got: boolean (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    t = torch.isneginf(x)
    t2, t3 = t.aminmax()
    return t3


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
