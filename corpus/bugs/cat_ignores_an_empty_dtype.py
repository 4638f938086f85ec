"""cat(list of float16): wrong output dtype (in decomposition aten.cat)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(y, a, b):
    return torch.cat([y, a, b])


def run(fn):
    y = torch.ones((1,), dtype=torch.float16)
    a = torch.ones((1,), dtype=torch.float16)
    b = torch.empty((0,), dtype=torch.float32)
    out = fn(y, a, b)
    return out


expected = run(fn).dtype
actual = run(torch.compile(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
