"""add(complex64, complex literal) with use_complex_decomposition=false: wrong output shape (in translation of aten.add with use_complex_decomposition=false)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(z):
    return torch.add(z, 2 + 1j)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z)
    return out


expected = run(fn).shape
actual = run(compile_function(fn, use_complex_decomposition=False)).shape
assert actual == expected, f"the shape is {actual} instead of {expected}"
