"""arange, logical_and on float32: CppCompileError: error: 'struct at::vec::CPU_CAPABILITY::Vectorized<bool>' has no member named 'cast'

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    t = torch.arange(4)
    return torch.logical_and(t, x)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
