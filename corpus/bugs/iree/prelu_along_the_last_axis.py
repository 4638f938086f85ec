"""prelu(float32, float32): wrong values (in translation of aten.prelu)

Seen with PyTorch 2.14.1, iree-base-compiler 3.14.0, iree-base-runtime 3.14.0, iree-turbine 3.9.0, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("iree").compile, layer="iree")


def fn(x, y):
    return torch.nn.functional.prelu(x, y)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(
        torch.tensor(
            [[[0.81, -1.4], [1.8, -0.88]], [[1.7, 0.81], [0.12, -2.0]]],
            dtype=torch.float32,
        )
    )
    y = cast(torch.tensor([1.0, 2.0], dtype=torch.float32))
    out = fn(x, y)
    return out


expected = run(fn)
actual = run(compile_function(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (1,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# Rounding or a tie can take even a right result past default tolerances.
# Neither can take these elements past these bounds.
try:
    torch.testing.assert_close(got[1], want[1], rtol=0, atol=6.6e-06)
except AssertionError:
    torch.testing.assert_close(actual, expected, equal_nan=True)  # At default tolerances.
    raise
