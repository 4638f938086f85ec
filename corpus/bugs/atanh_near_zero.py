"""atanh(float32): wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    return torch.atanh(x)


def run(fn):
    x = torch.full((4,), 0.00139999995008111, dtype=torch.float32)
    out = fn(x)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[1], expected[1], rtol=0, atol=1.6e-09)
torch.testing.assert_close(actual[3], expected[3], rtol=0, atol=1.6e-09)
torch.testing.assert_close(actual[0], expected[0], rtol=0, atol=1.6e-09)
