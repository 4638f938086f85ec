"""backward of neg, sum on float32 with scan, capture_scalar_outputs: wrong gradient

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._dynamo.config

torch.set_num_threads(1)
if hasattr(torch._dynamo.config, "capture_scalar_outputs"):
    torch._dynamo.config.capture_scalar_outputs = True


def fn(x, table):
    def step0(t1, t2):
        t = torch.neg(t1)
        t3 = torch.neg(t)
        return t, t3

    t4, t5 = torch._higher_order_ops.scan(step0, x, table)
    t6 = torch.sum(t4)
    return t6, t5


def run(fn):
    table = torch.tensor([[1.0, 2.0]], dtype=torch.float32)
    x = torch.tensor([1.0, 2.0], dtype=torch.float32, requires_grad=True)
    grad = torch.tensor([[1.0, 2.0]], dtype=torch.float32)
    out = fn(x, table)
    return torch.autograd.grad(out[1], x, grad, allow_unused=True)[0]


expected = run(fn)
actual = run(torch.compile(fn))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    1: 2.0,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

torch.testing.assert_close(actual, expected, equal_nan=True)
