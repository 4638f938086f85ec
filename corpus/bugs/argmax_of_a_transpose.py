"""neg, argmax on float32: wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    t = torch.neg(x)
    return torch.argmax(t)


def run(fn):
    x_data = torch.tensor([0.56, 0.21, 0.0, 0.0, 0.0, 0.0, 0.12, 1.0], dtype=torch.float32)
    x = x_data.as_strided((2, 2), (1, 6))
    out = fn(x)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
assert actual[0] == expected[0], f"{actual[0]} instead of {expected[0]}"
