"""gcd(int64, int64): wrong values (in translation of aten.gcd)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(n, m):
    return n.gcd(m)


def run(fn):
    n = torch.tensor([-7], dtype=torch.int64)
    m = torch.zeros((1,), dtype=torch.int64)
    out = fn(n, m)
    return out


expected = run(fn)
actual = run(compile_function(fn))
torch.testing.assert_close(actual, expected)
