"""sum(float32) with autograd_function, grad: wrong values

Seen with PyTorch 2.14.1.
"""

import torch


class Function(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(t8, y):
        return y

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def backward(ctx, t13):
        return t13, None


def fn(x, y):
    def function5(t6):
        t = Function.apply(t6, y)
        return torch.sum(t)

    t3 = torch.func.grad(function5)(x)
    return t3


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y)
    return out


expected = run(fn)
actual = run(torch.compile(fn, backend="eager"))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: 1.0,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

torch.testing.assert_close(actual, expected, equal_nan=True)
