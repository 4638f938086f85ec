"""div(int64, int64, rounding_mode): signal: Aborted

Seen with PyTorch 2.14.1.
"""

import contextlib
import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(n, m):
    return torch.div(n, m, rounding_mode="trunc")


def run(fn):
    n = torch.ones((1,), dtype=torch.int64)
    m = torch.zeros((1,), dtype=torch.int64)
    with contextlib.suppress(Exception):  # Eager raises here.
        out = fn(n, m)


run(fn)  # Eager is fine.
run(torch.compile(fn))
