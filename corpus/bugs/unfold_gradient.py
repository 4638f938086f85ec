"""backward of neg, unfold on float32: wrong gradient

Seen with PyTorch 2.15.0+cu132.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    t = torch.neg(x)
    return t.unfold(-1, 3, 2)


def run(fn):
    x = torch.tensor(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
        dtype=torch.float32,
        requires_grad=True,
    )
    grad = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]], dtype=torch.float32)
    out = fn(x)
    return torch.autograd.grad(out, x, grad, allow_unused=True)[0]


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[2], expected[2], rtol=0, atol=8e-06)
torch.testing.assert_close(actual[4], expected[4], rtol=0, atol=1.5e-05)
