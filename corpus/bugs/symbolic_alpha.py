"""add(float argument, float32, alpha=float argument) with dynamic=True: NotImplementedError: argument of type: <class 'torch.fx.node.Node'>

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, s):
    return torch.add(s, x, alpha=s)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x, 3.0)


run(fn)  # Eager is fine.
run(torch.compile(fn, dynamic=True))
