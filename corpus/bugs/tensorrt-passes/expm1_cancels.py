"""expm1(complex64): wrong values (in translation of aten.expm1)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(z):
    return torch.expm1(z)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    z = cast(torch.tensor([2e-08 + 0j], dtype=torch.complex64))
    out = fn(z)
    return out


expected = run(fn)
actual = run(compile_function(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# These are within default tolerances, but beyond what rounding allows.
torch.testing.assert_close(got[0], want[0], rtol=0, atol=3.2e-14)
