"""add(0-dim bfloat16, float literal): wrong output dtype (in translation of aten.add)

Seen with PyTorch 2.14.1, executorch 1.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("executorch").compile, layer="executorch-kernels"
)


def fn(x):
    return torch.add(x, 2.0)


def run(fn):
    x = torch.tensor(1.0, dtype=torch.bfloat16)
    out = fn(x)
    return out


expected = run(fn).dtype
actual = run(compile_function(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
