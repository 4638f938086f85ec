"""dropout(complex64, float literal): RuntimeError: native_dropout does not support automatic differentiation for outputs with complex dtype. (in _decomp/decompositions.py:dropout)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(z):
    return torch.dropout(z, 1.0, True)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64, requires_grad=True)
    out = fn(z)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager"))
