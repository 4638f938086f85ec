"""div(float32, complex64) with use_complex_decomposition=false: wrong values (in translation of aten.div with use_complex_decomposition=false)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(v, x):
    return x / v


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    v = cast(torch.tensor([[1 + 2j, 2 + 3j], [3 + 4j, 4 + 5j]], dtype=torch.complex64))
    x = cast(torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32))
    out = fn(v, x)
    return out


expected = run(fn)
actual = run(compile_function(fn, use_complex_decomposition=False))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (1, 0, 3)])

torch.testing.assert_close(actual, expected, equal_nan=True)
