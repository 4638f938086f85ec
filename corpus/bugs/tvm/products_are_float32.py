"""linear(float64, float64): wrong output dtype (in translation of aten.mm)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(y, x):
    return torch.nn.functional.linear(x, y)


def run(fn):
    y = torch.ones((1, 1), dtype=torch.float64)
    x = torch.ones((1,), dtype=torch.float64)
    out = fn(y, x)
    return out


expected = run(fn).dtype
actual = run(compile_function(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
