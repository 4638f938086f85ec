"""min(uint8, dim): wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(k):
    t, t2 = k.min(dim=-1)
    return t


def run(fn):
    k = torch.tensor([1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8], dtype=torch.uint8)
    out = fn(k)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
assert actual[0] == expected[0], f"{actual[0]} instead of {expected[0]}"
