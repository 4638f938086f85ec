"""where(bool, complex64, float32): RuntimeError: Expected isFloatingType(grad.scalar_type()) || (input_is_complex == grad_is_complex) to be true, but got f... (in autograd/graph.py:_engine_run_backward)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(mask, x, y):
    return torch.where(mask, y, x)


def run(fn):
    mask = torch.ones((1,), dtype=torch.bool)
    x = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    y = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(mask, x, y)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
