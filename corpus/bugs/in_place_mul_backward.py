"""backward of mul_(float32, float32): RuntimeError: one of the variables needed for gradient computation has been modified by an inplace operation: [torch.Flo...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z, x):
    x.mul_(z)
    return x


def run(fn):
    z = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    x = torch.ones((1,), dtype=torch.float32)
    grad = torch.ones((1,), dtype=torch.float32)
    out = fn(z, x)
    torch.autograd.grad(out, z, grad, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
