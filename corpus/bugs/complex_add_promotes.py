"""add(complex64, 0-dim complex128): wrong output dtype (in decomposition aten.add)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z, w):
    return z.add(w)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    w = torch.tensor(1 + 2j, dtype=torch.complex128)
    out = fn(z, w)
    return out


expected = run(fn).dtype
actual = run(torch.compile(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
