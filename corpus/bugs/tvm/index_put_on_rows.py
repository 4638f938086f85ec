"""index_put(float32, list of int64, float32): ValueError: IndexPut requires the number of index tensors (1) to match the data tensor dimensions (2) (in manipulate.cc:tvm::Type tvm::relax::InferTypeIndexPut(const tvm::Call&, const BlockBuilder&))

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(index, table, buffer):
    return table.index_put([index], buffer)


def run(fn):
    table = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32)
    buffer = torch.tensor([1.0, 2.0], dtype=torch.float32)
    index = torch.ones((1,), dtype=torch.int64)
    out = fn(index, table, buffer)


run(fn)  # Eager is fine.
run(compile_function(fn))
