"""vstack(list of float32): wrong output shape (in translation of aten.vstack)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    return torch.vstack([x])


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)
    return out


expected = run(fn).shape
actual = run(compile_function(fn)).shape
assert actual == expected, f"the shape is {actual} instead of {expected}"
