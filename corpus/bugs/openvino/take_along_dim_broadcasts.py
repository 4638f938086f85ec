"""take_along_dim(float32, int64, dim): RuntimeError: Shapes [1,1] and [2,1] are not consistent, `data` and `indices` must have equal or intersecting dimensions... (in translation of aten.take_along_dim)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, index):
    return torch.take_along_dim(x, index, dim=1)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    index = torch.tensor([[1], [2]], dtype=torch.int64)
    out = fn(x, index)


run(fn)  # Eager is fine.
run(compile_function(fn))
