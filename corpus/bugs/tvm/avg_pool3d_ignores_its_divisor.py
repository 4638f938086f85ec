"""avg_pool3d(float32, divisor_override): wrong values (in translation of aten.avg_pool3d)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


def fn(x):
    return torch.nn.functional.avg_pool3d(x, [1, 1, 1], divisor_override=2)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(torch.ones((1, 1, 1, 1), dtype=torch.float32))
    out = fn(x)
    return out


expected = run(fn)
actual = run(compile_function(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
