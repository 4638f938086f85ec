"""backward of fft.hfft, sum on float32: AssertionError: expected size 2==2, stride 2==4 at dim=1; expected size 2==2, stride 4==2 at dim=2 Error in op: torch.op...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    t = torch.fft.hfft(x, dim=0)
    return torch.sum(t)


def run(fn):
    grad = torch.tensor(1.0, dtype=torch.float32)
    x = torch.tensor(
        [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]],
        dtype=torch.float32,
        requires_grad=True,
    )
    out = fn(x)
    torch.autograd.grad(out, x, grad, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
