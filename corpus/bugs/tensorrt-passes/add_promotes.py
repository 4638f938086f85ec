"""add(float32, 0-dim complex128): wrong output dtype (in translation of aten.add)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(p, x):
    return torch.add(p, x)


def run(fn):
    p = torch.ones((1,), dtype=torch.float32)
    x = torch.tensor(1 + 2j, dtype=torch.complex128)
    out = fn(p, x)
    return out


expected = run(fn).dtype
actual = run(compile_function(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
