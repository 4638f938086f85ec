"""neg, slice on float32: wrong output strides

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(y):
    t = torch.neg(y)
    return t[:3:2]


def run(fn):
    y_data = torch.tensor([1.0, 2.0, 3.0, 4.0, 5.0], dtype=torch.float32)
    y = y_data.as_strided((2, 2), (1, 3))
    out = fn(y)
    return [step for step, size in zip(out.stride(), out.shape) if size > 1]


expected = run(fn)
actual = run(torch.compile(fn))
assert actual == expected, f"the strides are {actual} instead of {expected}"
