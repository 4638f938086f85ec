"""var(complex64): wrong output shape (in translation of aten.var)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(x):
    return torch.var(x)


def run(fn):
    x = torch.tensor([1 + 2j, 2 + 3j], dtype=torch.complex64)
    out = fn(x)
    return out


expected = run(fn).shape
actual = run(compile_function(fn)).shape
assert actual == expected, f"the shape is {actual} instead of {expected}"
