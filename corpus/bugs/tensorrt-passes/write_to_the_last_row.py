"""any operator, select, any write on float32: RuntimeError: expected src to have a size equal to the slice of self. src size = [1, 3], slice size = [0, 3] (in translation of aten.select_scatter)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(x, y, z):
    t = y * x
    t2 = t[-1]
    t2 *= z
    return t


def run(fn):
    x = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]], dtype=torch.float32)
    y = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]], dtype=torch.float32)
    z = torch.tensor([1.0, 2.0, 3.0], dtype=torch.float32)
    out = fn(x, y, z)


run(fn)  # Eager is fine.
run(compile_function(fn))
