"""any operator, any write on float32 with custom_op: AttributeError: 'NoneType' object has no attribute 'kind' (in __init__.py:call)

Seen with PyTorch 2.14.1, executorch 1.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("executorch").compile, layer="executorch-kernels"
)


def operator_kernel(t5: torch.Tensor, t6: torch.Tensor) -> None:
    t6 -= t5


operator = torch.library.custom_op("conformance::operator", operator_kernel, mutates_args=("t6",))


def fn(y, x):
    t = y.mul(x)
    operator(t, t)
    return t


def run(fn):
    y = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], dtype=torch.float32)
    x = torch.tensor([1.0, 2.0, 3.0], dtype=torch.float32)
    out = fn(y, x)


run(fn)  # Eager is fine.
run(compile_function(fn))
