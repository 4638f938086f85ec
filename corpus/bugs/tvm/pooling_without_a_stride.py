"""max_pool2d_with_indices(float32, ceil_mode): InternalError: Check failed: strides.size() == 2 (0 vs. 2) : The input strides length is expected to be 2. (in pooling.cc:tvm::relax::Expr tvm::relax::MakePool2d(tvm::ffi::String, Expr, tvm::ffi::Array<long int>, tvm::ffi::Array<lo...)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x):
    t, t2 = torch.ops.aten.max_pool2d_with_indices(x, [1, 1], ceil_mode=True)
    return t


def run(fn):
    x = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
