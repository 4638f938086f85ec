"""slice_scatter(float32, float32): ValueError: SliceScatter op requires the src tensor's dimension at scatter axis (0) to match the number of elements in t... (in manipulate.cc:tvm::Type tvm::relax::InferTypeSliceScatter(const tvm::Call&, const BlockBuilder&))

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x, y):
    return x.slice_scatter(y, -2, -4, 2)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    y = torch.ones((1, 1), dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
