"""add(0-dim bool, 0-dim bool, alpha): wrong values (in translation of aten.add)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(mask, x):
    return torch.add(x, mask, alpha=False)


def run(fn):
    mask = torch.tensor(True, dtype=torch.bool)
    x = torch.tensor(False, dtype=torch.bool)
    out = fn(mask, x)
    return out


expected = run(fn)
actual = run(compile_function(fn))
torch.testing.assert_close(actual, expected)
