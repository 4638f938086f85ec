"""mul(0-dim float32, float argument) with vmap, dynamic=True: AssertionError: x must be Tensor or scalar, got SymFloat (in _decomp/decompositions.py:_to_copy)

Seen with PyTorch 2.16.0+cu132.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, s, y):
    def each0(t1):
        t = t1 * s
        return y

    t2 = torch.vmap(each0, chunk_size=2)(x)
    return t2


def run(fn):
    x = torch.tensor([1.0, 2.0, 3.0], dtype=torch.float32)
    y = torch.tensor(1.0, dtype=torch.float32)
    out = fn(x, 0.5, y)


run(fn)  # Eager is fine.
run(torch.compile(fn, dynamic=True))
