"""expand, any write on float32: wrong values (in functionalization)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(b):
    t = b.expand([1, 1, 1])
    t.neg_()
    return t


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    b = cast(torch.tensor([float("-inf")], dtype=torch.float32))
    out = fn(b)
    return out


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
