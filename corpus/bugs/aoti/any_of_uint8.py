"""any(uint8): wrong output dtype (in translation of aten.any)

Seen with PyTorch 2.14.1, python 3.13.16, vector ISA avx512 avx512_vnni.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("aoti").compile, layer="aoti")


def fn(x):
    return torch.any(x)


def run(fn):
    x = torch.ones((1,), dtype=torch.uint8)
    out = fn(x)
    return out


expected = run(fn).dtype
actual = run(compile_function(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
