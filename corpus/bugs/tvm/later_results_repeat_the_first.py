"""max_pool2d_with_indices(float32): wrong output dtype (in translation of aten.max_pool2d_with_indices)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x):
    t, t2 = torch.ops.aten.max_pool2d_with_indices(x, [1, 1])
    return t2


def run(fn):
    x = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(x)
    return out


expected = run(fn).dtype
actual = run(compile_function(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
