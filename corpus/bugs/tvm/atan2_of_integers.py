"""atan2(int64, int64): InternalError: unknown intrinsic tirx.atan2 (in codegen_llvm.cc:virtual llvm::Value* tvm::codegen::CodeGenLLVM::CreateIntrinsic(const tvm::CallNode*))

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x, y):
    return torch.atan2(x, y)


def run(fn):
    x = torch.ones((1,), dtype=torch.int64)
    y = torch.ones((1,), dtype=torch.int64)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
