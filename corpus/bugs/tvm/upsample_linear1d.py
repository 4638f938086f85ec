"""upsample_linear1d(float32): RuntimeError: Cannot convert infinity to BigInt (in big_int.h:tvm::ffi::BigInt tvm::ffi::details::int_ops::FromDoubleFallback(double))

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x):
    return torch.ops.aten.upsample_linear1d(x, None, False, [2.0])


def run(fn):
    x = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
