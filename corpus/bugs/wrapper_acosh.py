"""acosh(complex64) with enable_complex_wrapper: wrong values (in complex rule aten.acosh)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._functorch.config

if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(z):
    return z.acosh()


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    z = cast(torch.tensor([-2.1 - 0.46j], dtype=torch.complex64))
    out = fn(z)
    return out


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])

torch.testing.assert_close(actual, expected, equal_nan=True)
