"""full(0-dim complex64): wrong output dtype

Seen with PyTorch 2.14.1.
"""

import torch


def fn(w):
    return torch.full([1], w)


def run(fn):
    w = torch.tensor(1 + 2j, dtype=torch.complex64)
    out = fn(w)
    return out


expected = run(fn).dtype
actual = run(torch.compile(fn, backend="eager")).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
