"""soft_margin_loss(bfloat16, float32): wrong output dtype (in decomposition aten.soft_margin_loss)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y):
    return torch.ops.aten.soft_margin_loss(x, y)


def run(fn):
    x = torch.ones((1,), dtype=torch.bfloat16)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y)
    return out


expected = run(fn).dtype
actual = run(torch.compile(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
