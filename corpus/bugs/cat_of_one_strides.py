"""vstack(list of float32): wrong output strides

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    return torch.vstack([x])


def run(fn):
    x_data = torch.tensor([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], dtype=torch.float32)
    x = x_data.as_strided((2, 2), (1, 5))
    out = fn(x)
    return [step for step, size in zip(out.stride(), out.shape) if size > 1]


expected = run(fn)
actual = run(torch.compile(fn))
assert actual == expected, f"the strides are {actual} instead of {expected}"
