"""exp(float32): wrong values (in translation of aten.exp)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    return torch.exp(x)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(
        torch.tensor(
            [
                [
                    [
                        -0.9436293,
                        float("inf"),
                        0.47091982,
                        2.3095531,
                        -0.8912846,
                        -2.0339215,
                        0.7689165,
                        -1.9028665,
                        -2.0589662,
                        -1.3594009,
                        float("inf"),
                    ],
                    [
                        -2.0475845,
                        0.97216666,
                        1.3035542,
                        -2.3032768,
                        -1.2443143,
                        float("nan"),
                        -1.762733,
                        -0.4580075,
                        float("inf"),
                        -2.4346218,
                        float("-inf"),
                    ],
                ],
                [
                    [
                        -0.9605379,
                        2.2327158,
                        -2.4355087,
                        0.0,
                        0.43801364,
                        0.4980245,
                        2.1757855,
                        2.1624835,
                        0.0,
                        2.3524222,
                        0.0,
                    ],
                    [
                        -1.7338045,
                        -1.0318317,
                        1.8962321,
                        -1.8480304,
                        -1.5256454,
                        -0.37834772,
                        -0.4554856,
                        0.0,
                        0.0,
                        -0.3776616,
                        float("nan"),
                    ],
                ],
            ],
            dtype=torch.float32,
        )
    )
    out = fn(x)
    return out


expected = run(fn)
actual = run(compile_function(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (16, 43)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
