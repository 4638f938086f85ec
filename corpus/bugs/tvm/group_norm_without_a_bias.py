"""group_norm(float32, float32): InternalError: Check failed: (n.defined()) is false: Found null pointer node while traversing AST. The previous pass may... (in expr_functor.h:R tvm::relax::ExprFunctor<R(const tvm::Expr&, Args ...)>::VisitExpr(const tvm::relax::Expr&, Args ...) [w...)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x, y):
    return torch.nn.functional.group_norm(x, 1, y)


def run(fn):
    x = torch.tensor([[1.0, 2.0]], dtype=torch.float32)
    y = torch.tensor([1.0, 2.0], dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
