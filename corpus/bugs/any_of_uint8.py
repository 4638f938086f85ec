"""any(0-dim uint8): wrong output dtype (in lowering aten.any)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(n):
    return n.any()


def run(fn):
    n = torch.tensor(1, dtype=torch.uint8)
    out = fn(n)
    return out


expected = run(fn).dtype
actual = run(torch.compile(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
