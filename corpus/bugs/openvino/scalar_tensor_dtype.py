"""scalar_tensor(): wrong output dtype (in translation of aten.scalar_tensor)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn():
    return torch.scalar_tensor(2)


def run(fn):
    out = fn()
    return out


expected = run(fn).dtype
actual = run(compile_function(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
