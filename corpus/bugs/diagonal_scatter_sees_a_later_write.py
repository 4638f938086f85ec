"""diagonal_scatter, any write, transpose on float32: wrong values (in pass reinplace_inplaceable_ops)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(k, x):
    t = torch.diagonal_scatter(k, x, 0, -2, -1)
    k.neg_()
    return torch.transpose(t, 0, -1)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    k = cast(torch.ones((1, 1), dtype=torch.float32))
    x = cast(torch.ones((1,), dtype=torch.float32))
    out = fn(k, x)
    return out


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
