"""pow(complex64, bool literal) with enable_complex_wrapper: wrong values (in complex rule aten.pow)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._functorch.config

if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(x):
    return x**True


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(torch.zeros((1,), dtype=torch.complex64))
    out = fn(x)
    return out


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])

torch.testing.assert_close(actual, expected, equal_nan=True)
