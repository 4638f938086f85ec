"""cat(list of float64): TypeError: Concat expects all input tensors to have the same dtype. (in manipulate.cc:tvm::Type tvm::relax::InferTypeConcat(const tvm::Call&, const BlockBuilder&))

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x, table):
    return torch.cat([table, x])


def run(fn):
    table = torch.ones((1,), dtype=torch.float64)
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x, table)


run(fn)  # Eager is fine.
run(compile_function(fn))
