"""full_like, addcmul on uint8, float32 with dynamic=True: wrong values (in lowering aten.full)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(n, s, x):
    t = torch.full_like(n, s)
    return n.addcmul(x, t)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    n = torch.ones((1,), dtype=torch.uint8)
    x = cast(torch.ones((1,), dtype=torch.float32))
    out = fn(n, -3, x)
    return out


expected = run(fn)
actual = run(torch.compile(fn, dynamic=True))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# Rounding or a tie can take even a right result past default tolerances.
# Neither can take these elements past these bounds.
try:
    torch.testing.assert_close(got[0], want[0], rtol=0, atol=0.00029)
except AssertionError:
    torch.testing.assert_close(actual, expected, equal_nan=True)  # At default tolerances.
    raise
