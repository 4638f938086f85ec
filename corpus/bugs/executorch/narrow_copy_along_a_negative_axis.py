"""narrow_copy(float32): signal: Aborted (in translation of aten.narrow_copy)

Seen with PyTorch 2.14.1, executorch 1.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("executorch").compile, layer="executorch-kernels"
)


def fn(x):
    return torch.narrow_copy(x, -1, 1, 2)


def run(fn):
    x = torch.tensor([1.0, 2.0, 3.0, 4.0], dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
