"""addcdiv(0-dim float32, 0-dim float32, 0-dim float32, value=complex literal): AttributeError: 'complex' object has no attribute 'is_integer' (in _inductor/index_propagation.py:propagate_sympy)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y, z):
    return y.addcdiv(x, z, value=0j)


def run(fn):
    x = torch.tensor(1.0, dtype=torch.float32)
    y = torch.tensor(1.0, dtype=torch.float32)
    z = torch.tensor(1.0, dtype=torch.float32)
    out = fn(x, y, z)


run(fn)  # Eager is fine.
run(torch.compile(fn))
