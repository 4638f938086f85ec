"""backward of cosh, sub on complex64 with a conj cotangent: RuntimeError: torch.Tensor.view is not supported for conjugate view tensors when converting to a different dtype.

Seen with PyTorch 2.15.0+cu132.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(w, x):
    t = x.cosh()
    t2 = w - t
    return t, t2


def run(fn):
    w = torch.tensor([1 + 2j], dtype=torch.complex64)
    grad = torch.tensor([1 + 2j], dtype=torch.complex64).conj()
    x = torch.tensor([1 + 2j], dtype=torch.complex64, requires_grad=True)
    out = fn(w, x)
    torch.autograd.grad(out[0], x, grad, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
