"""add, clamp on int64 with dynamic=True: wrong output dtype (in decomposition aten.clamp)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(s, k, table):
    t = torch.add(table, s)
    t2 = k.clamp(5, s)
    return t, t2


def run(fn):
    table = torch.ones((1,), dtype=torch.int64)
    k = torch.ones((1,), dtype=torch.int64)
    out = fn(1.0, k, table)
    return out[1]


expected = run(fn).dtype
actual = run(torch.compile(fn, dynamic=True)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
