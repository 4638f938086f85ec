"""linalg.pinv(complex64): wrong values

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    return torch.linalg.pinv(x)


def run(fn):
    x = torch.tensor([[1 + 2j, 2 + 3j], [3 + 4j, 4 + 5j]], dtype=torch.complex64)
    out = fn(x)
    return out


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[2], expected[2], rtol=0, atol=3.3e-05)
torch.testing.assert_close(actual[3], expected[3], rtol=0, atol=2.1e-05)
