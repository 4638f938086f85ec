"""neg(int8): wrong values (in translation of aten.neg)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(n):
    return torch.neg(n)


def run(fn):
    n = torch.tensor([-128], dtype=torch.int8)
    out = fn(n)
    return out


expected = run(fn)
actual = run(compile_function(fn))
torch.testing.assert_close(actual, expected)
