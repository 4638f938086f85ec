"""linear, add on float32: wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, a):
    t = torch.nn.functional.linear(x, a)
    return torch.add(t, t, alpha=2.0)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    a = torch.tensor([[1.0], [2.0]], dtype=torch.float32)
    out = fn(x, a)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[1], expected[1], rtol=0, atol=1.2e-05)
torch.testing.assert_close(actual[0], expected[0], rtol=0, atol=6e-06)
