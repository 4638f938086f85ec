"""avg_pool1d(float32): TypeError: The input Expr of shape_of should be a Tensor (in torch/base_fx_graph_translator.py:shape_of)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x):
    return torch.nn.functional.avg_pool1d(x, 3)


def run(fn):
    x = torch.tensor([[1.0, 2.0, 3.0, 4.0]], dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
