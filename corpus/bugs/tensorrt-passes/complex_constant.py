"""index_put(complex64, list of int64, complex64): ValueError: Attribute lifted_tensor_0 not found in gm parameters or buffers. (in complex_graph_rewrite.py:get_attr_tensor)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(z, index):
    return torch.index_put(z, [index], table)


def run(fn):
    z = torch.tensor([1 + 2j, 2 + 3j], dtype=torch.complex64)
    index = torch.ones((1,), dtype=torch.int64)
    table2 = torch.tensor([1 + 2j], dtype=torch.complex64)
    global table
    table = table2
    out = fn(z, index)


run(fn)  # Eager is fine.
run(compile_function(fn))
