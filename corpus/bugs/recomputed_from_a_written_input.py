"""backward of neg_, mul on float32 with activation_memory_budget=0: wrong gradient

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._functorch.config

torch.set_num_threads(1)
if hasattr(torch._functorch.config, "activation_memory_budget"):
    torch._functorch.config.activation_memory_budget = 0


def fn(z, w):
    z.neg_()
    return z * w


def run(fn):
    z = torch.ones((1,), dtype=torch.float32)
    w = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    grad = torch.ones((1,), dtype=torch.float32)
    out = fn(z, w)
    return torch.autograd.grad(out, w, grad, allow_unused=True)[0]


expected = run(fn).flatten().tolist()
actual = run(torch.compile(fn)).flatten().tolist()
torch.testing.assert_close(actual[0], expected[0], rtol=0, atol=1.1e-06)
