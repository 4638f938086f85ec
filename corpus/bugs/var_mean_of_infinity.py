"""var_mean(float32): wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(a):
    t, t2 = torch.var_mean(a)
    return t2


def run(fn):
    a = torch.tensor([1.5, float("inf")], dtype=torch.float32)
    out = fn(a)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[0], expected[0], rtol=0, atol=0)
