"""grid_sampler(float32, float32): wrong output shape (in translation of aten.grid_sampler_2d)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x, y):
    return torch.grid_sampler(x, y, 0, 0, False)


def run(fn):
    x = torch.tensor([[[[1.0]]], [[[2.0]]]], dtype=torch.float32)
    y = torch.tensor([[[[1.0, 2.0]]], [[[3.0, 4.0]]]], dtype=torch.float32)
    out = fn(x, y)
    return out


expected = run(fn).shape
actual = run(compile_function(fn)).shape
assert actual == expected, f"the shape is {actual} instead of {expected}"
