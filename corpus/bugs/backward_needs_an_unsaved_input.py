"""backward of argmax, mul on float32 with a write by the caller: RuntimeError: one of the variables needed for gradient computation has been modified by an inplace operation: [torch.Flo...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y):
    t = torch.argmax(x)
    return y * t


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    update = torch.ones((1, 1), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    grad = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y)
    with torch.no_grad():
        x.copy_(update)
    torch.autograd.grad(out, y, grad, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
