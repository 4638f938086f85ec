"""fft.hfft, div on complex64: wrong values (in translation of aten.div with use_complex_decomposition=false)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(z, x):
    t = torch.fft.hfft(z)
    t2 = torch.div(x, x)
    return t2, t


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    z = cast(torch.tensor([1 + 2j, 2 + 3j], dtype=torch.complex64))
    x = cast(torch.tensor([1 + 2j], dtype=torch.complex64))
    out = fn(z, x)
    return out[0]


expected = run(fn)
actual = run(compile_function(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])

torch.testing.assert_close(actual, expected, equal_nan=True)
