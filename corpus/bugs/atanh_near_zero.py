"""atanh_(float32): wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    x.atanh_()
    return x


def run(fn):
    x = torch.tensor([0.0014, -0.02], dtype=torch.float32)
    out = fn(x)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[1], expected[1], rtol=0, atol=2.3e-08)
torch.testing.assert_close(actual[0], expected[0], rtol=0, atol=1.6e-09)
