"""zeros_like, copy_, slice, exp2 on float32 with dynamic=True: KeyError: sym_size_int_2 (in fx/graph.py:<lambda>)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(u):
    t = torch.zeros_like(u)
    u.copy_(t)
    t2 = u[0::3]
    t3 = torch.exp2(t2)
    t4 = torch.zeros_like(t3)
    return t3, t4


def run(fn):
    u = torch.tensor([1.0, 2.0], dtype=torch.float32)
    out = fn(u)


run(fn)  # Eager is fine.
run(torch.compile(fn, dynamic=True))
