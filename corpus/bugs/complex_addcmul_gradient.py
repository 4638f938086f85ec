"""backward of any operator, addcmul_ on complex64: wrong gradient

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x, y):
    t = torch.neg(x)
    t.addcmul_(t, y, value=1.5 + 0.6j)
    return t


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    grad = cast(torch.tensor([1 + 2j, 2 + 3j, 3 + 4j], dtype=torch.complex64))
    x = cast(torch.tensor([1 + 2j, 2 + 3j, 3 + 4j], dtype=torch.complex64, requires_grad=True))
    y = cast(torch.tensor([1 + 2j, 2 + 3j, 3 + 4j], dtype=torch.complex64))
    out = fn(x, y)
    return torch.autograd.grad(out, x, grad, allow_unused=True)[0]


expected = run(fn)
actual = run(torch.compile(fn, backend="eager"))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (1, 2, 0)])

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# Rounding or a tie can take even a right result past default tolerances.
# Neither can take these elements past these bounds.
try:
    torch.testing.assert_close(got[1], want[1], rtol=0, atol=9.9e-05)
    torch.testing.assert_close(got[2], want[2], rtol=0, atol=0.00019)
    torch.testing.assert_close(got[0], want[0], rtol=0, atol=3.9e-05)
except AssertionError:
    torch.testing.assert_close(actual, expected, equal_nan=True)  # At default tolerances.
    raise
