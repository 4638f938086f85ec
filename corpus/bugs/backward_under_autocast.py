"""backward of mm(float32, float32) with autocast, modes_around_calls: slightly wrong gradient

Seen with PyTorch 2.14.1.
"""

import torch


def fn(b, c):
    with torch.autocast("cpu", enabled=False):
        t = b.mm(c)
    return t


def run(fn):
    b = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32)
    c = torch.tensor([[1.0], [2.0]], dtype=torch.float32, requires_grad=True)
    grad = torch.tensor([[-2.0], [0.32]], dtype=torch.float32)
    fn = torch.autocast("cpu", dtype=torch.bfloat16)(fn)
    out = fn(b, c)
    return torch.autograd.grad(out, c, grad, allow_unused=True)[0]


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: -1.0400000214576721,
    1: -2.7200000286102295,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

torch.testing.assert_close(actual, expected, equal_nan=True)
