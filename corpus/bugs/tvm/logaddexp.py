"""logaddexp(float32, float32): InternalError: Check failed: (t.MatchesCode(DLDataTypeCode::kDLFloat)) is false: (in codegen_llvm.cc:llvm::Value* tvm::codegen::CodeGenLLVM::CreateMul(tvm::PrimType, llvm::Value*, llvm::Value*))

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x, y):
    return torch.logaddexp(x, y)


def run(fn):
    x = torch.tensor(
        [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [9.0, 1.0]],
        dtype=torch.float32,
    )
    y = torch.tensor(
        [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [9.0, 1.0]],
        dtype=torch.float32,
    )
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
