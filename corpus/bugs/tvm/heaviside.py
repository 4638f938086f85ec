"""heaviside(float32, float32): TypeError: Binary operators must have the same datatype for both operands. (in op_common.h:tvm::ffi::Optional<tvm::PrimType> tvm::relax::InferBinaryArithOpOutDtype(const tvm::Call&, const BlockBuilde...)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x, y):
    return torch.heaviside(y, x)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
