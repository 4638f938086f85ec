"""eq(float32, complex literal): AttributeError: 'complex' object has no attribute 'make_loader'

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(n):
    return n == (2 + 1j)


def run(fn):
    n = torch.ones((1,), dtype=torch.float32)
    out = fn(n)


run(fn)  # Eager is fine.
run(torch.compile(fn))
