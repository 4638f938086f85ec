"""backward of addcdiv(empty complex64, empty complex64, empty complex64): RuntimeError: self.stride(-1) must be 1 to view Float as ComplexFloat (different element sizes), but got 0

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(w, t2):
    return t2.addcdiv(t2, w)


def run(fn):
    w = torch.empty((0,), dtype=torch.complex64)
    t2 = torch.empty((0,), dtype=torch.complex64, requires_grad=True)
    grad_2 = torch.empty((0,), dtype=torch.complex64)
    out = fn(w, t2)
    torch.autograd.grad(out, t2, grad_2, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
