"""special.xlog1py, clamp on float32 with dynamic=True: KeyError: unbacked_bindings

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(r, x):
    t = torch.special.xlog1py(x, r)
    return torch.clamp(t, max=r)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    out = fn(1.0, x)


run(fn)  # Eager is fine.
run(torch.compile(fn, dynamic=True))
