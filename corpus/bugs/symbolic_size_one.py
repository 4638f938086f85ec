"""conv1d, logaddexp2 on bfloat16 with dynamic=True: wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(a, b, t):
    t2 = torch.nn.functional.conv1d(t, b, stride=3)
    return t2.logaddexp2(a)


def run(fn):
    a = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.bfloat16)
    b = torch.tensor([[[1.0, 2.0], [3.0, 4.0]]], dtype=torch.bfloat16)
    t = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], dtype=torch.bfloat16)
    out = fn(a, b, t)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn, dynamic=True)).flatten().tolist()
torch.testing.assert_close(actual[1], expected[1], rtol=0, atol=2.6)
torch.testing.assert_close(actual[3], expected[3], rtol=0, atol=2.7)
