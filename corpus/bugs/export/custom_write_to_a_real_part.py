"""real, any write on float32, complex64 with custom_op: RuntimeError: setStorage: sizes [1], strides [2], storage offset 2, and itemsize 8 requiring a storage size of 24 are ou... (in _higher_order_ops/auto_functionalize.py:regenerate_view)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="decompositions")


def operator_kernel(t20: torch.Tensor, y: torch.Tensor) -> None:
    t20.add_(y)


operator = torch.library.custom_op("conformance::operator", operator_kernel, mutates_args=("t20",))


def fn(x, y):
    t = x.real
    operator(t, y)


def run(fn):
    x_data = torch.tensor([1 + 2j, 2 + 3j], dtype=torch.complex64)
    x = x_data.as_strided((1,), (1,), 1)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
