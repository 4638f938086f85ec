"""nansum(0-dim float32, dim): ValueError: In relax.sum, the input axis -1 is out of range. The input tensor has 0 dimensions, so a (in op_common.cc:std::vector<int> tvm::relax::NormalizeAxes(const tvm::Call&, const BlockBuilder&, int, const tvm::ffi::Arra...)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x):
    return x.nansum(dim=[-1])


def run(fn):
    x = torch.tensor(1.0, dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
