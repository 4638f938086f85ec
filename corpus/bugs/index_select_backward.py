"""backward of index_select(float32, 0-dim int64): AssertionError: Expected len(new_size) == len(old_size)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(index, x):
    return torch.index_select(x, 2, index)


def run(fn):
    index = torch.tensor(1, dtype=torch.int64)
    x = torch.tensor([[[1.0, 2.0], [3.0, 4.0]]], dtype=torch.float32, requires_grad=True)
    grad = torch.tensor([[[1.0], [2.0]]], dtype=torch.float32)
    out = fn(index, x)
    torch.autograd.grad(out, x, grad, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
