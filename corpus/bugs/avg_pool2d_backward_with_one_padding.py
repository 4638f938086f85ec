"""backward of avg_pool2d(float32, padding): AssertionError: expected: len(padding) == 2 (in _inductor/lowering.py:avg_pool2d_backward)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(b):
    return torch.nn.functional.avg_pool2d(b, [1, 1], padding=[0])


def run(fn):
    b = torch.ones((1, 1, 1), dtype=torch.float32, requires_grad=True)
    grad = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(b)
    torch.autograd.grad(out, b, grad, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
