"""sub(complex64, float literal, alpha=float argument) with dynamic=True: TypeError: unsupported operand type(s) for *: 'complex' and 'SymFloat'

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(r, x):
    return torch.sub(x, 2.0, alpha=r)


def run(fn):
    x = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(2.6, x)


run(fn)  # Eager is fine.
run(torch.compile(fn, dynamic=True))
