"""matmul(int16, int16): wrong output dtype

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(m, x):
    return x @ m


def run(fn):
    m = torch.tensor([[[1, 2], [3, 4]]], dtype=torch.int16)
    x = torch.tensor([[[1, 2]], [[3, 4]]], dtype=torch.int16)
    out = fn(m, x)
    return out


expected = run(fn).dtype
actual = run(torch.compile(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
