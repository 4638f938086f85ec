"""pow(int literal, float32): wrong values

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x):
    return (-1) ** x


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x_data = cast(
        torch.tensor(
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 2.0, 3.0],
            dtype=torch.float32,
        )
    )
    x = x_data.as_strided((3, 4, 1), (1, 3, 3))
    out = fn(x)
    return out


expected = run(fn)
actual = run(torch.compile(fn, backend="eager"))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (4, 7, 1)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
