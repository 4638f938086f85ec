"""where(bool, complex literal, float32) with use_complex_decomposition=false: wrong output shape (in translation of aten.where with use_complex_decomposition=false)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(n, mask):
    return torch.where(mask, 2 + 1j, n)


def run(fn):
    n = torch.ones((1,), dtype=torch.float32)
    mask = torch.ones((1,), dtype=torch.bool)
    out = fn(n, mask)
    return out


expected = run(fn).shape
actual = run(compile_function(fn, use_complex_decomposition=False)).shape
assert actual == expected, f"the shape is {actual} instead of {expected}"
