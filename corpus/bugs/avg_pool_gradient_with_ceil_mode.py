"""backward of avg_pool1d(float32, ceil_mode): wrong gradient (in lowering aten.avg_pool2d_backward)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    return torch.nn.functional.avg_pool1d(x, 3, ceil_mode=True)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(torch.ones((1, 1), dtype=torch.float32, requires_grad=True))
    grad = cast(torch.ones((1, 1), dtype=torch.float32))
    out = fn(x)
    return torch.autograd.grad(out, x, grad, allow_unused=True)[0]


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
