"""logsumexp(int64): wrong output dtype (in translation of aten.logsumexp)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(n):
    return torch.logsumexp(n, 0)


def run(fn):
    n = torch.ones((1,), dtype=torch.int64)
    out = fn(n)
    return out


expected = run(fn).dtype
actual = run(compile_function(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
