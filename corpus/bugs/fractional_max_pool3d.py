"""fractional_max_pool3d(float32, float32): wrong values (in lowering aten.fractional_max_pool3d)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y):
    t, t2 = torch.ops.aten.fractional_max_pool3d(x, [1, 1, 3], [5, 3, 1], y)
    return t


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(
        torch.tensor(
            [
                [
                    [
                        [1.0, 2.0, 3.0, 4.0, 5.0],
                        [6.0, 7.0, 8.0, 9.0, 1.0],
                        [2.0, 3.0, 4.0, 5.0, 6.0],
                        [7.0, 8.0, 9.0, 1.0, 2.0],
                    ],
                    [
                        [3.0, 4.0, 5.0, 6.0, 7.0],
                        [8.0, 9.0, 1.0, 2.0, 3.0],
                        [4.0, 5.0, 6.0, 7.0, 8.0],
                        [9.0, 1.0, 2.0, 3.0, 4.0],
                    ],
                    [
                        [5.0, 6.0, 7.0, 8.0, 9.0],
                        [1.0, 2.0, 3.0, 4.0, 5.0],
                        [6.0, 7.0, 8.0, 9.0, 1.0],
                        [2.0, 3.0, 4.0, 5.0, 6.0],
                    ],
                    [
                        [7.0, 8.0, 9.0, 1.0, 2.0],
                        [3.0, 4.0, 5.0, 6.0, 7.0],
                        [8.0, 9.0, 1.0, 2.0, 3.0],
                        [4.0, 5.0, 6.0, 7.0, 8.0],
                    ],
                    [
                        [9.0, 1.0, 2.0, 3.0, 4.0],
                        [5.0, 6.0, 7.0, 8.0, 9.0],
                        [1.0, 2.0, 3.0, 4.0, 5.0],
                        [6.0, 7.0, 8.0, 9.0, 1.0],
                    ],
                    [
                        [2.0, 3.0, 4.0, 5.0, 6.0],
                        [7.0, 8.0, 9.0, 1.0, 2.0],
                        [3.0, 4.0, 5.0, 6.0, 7.0],
                        [8.0, 9.0, 1.0, 2.0, 3.0],
                    ],
                    [
                        [4.0, 5.0, 6.0, 7.0, 8.0],
                        [9.0, 1.0, 2.0, 3.0, 4.0],
                        [5.0, 6.0, 7.0, 8.0, 9.0],
                        [1.0, 2.0, 3.0, 4.0, 5.0],
                    ],
                    [
                        [6.0, 7.0, 8.0, 9.0, 1.0],
                        [2.0, 3.0, 4.0, 5.0, 6.0],
                        [7.0, 8.0, 9.0, 1.0, 2.0],
                        [3.0, 4.0, 5.0, 6.0, 7.0],
                    ],
                ],
            ],
            dtype=torch.float32,
        )
    )
    y = cast(torch.tensor([[[0.82, 0.83, 0.52]]], dtype=torch.float32))
    out = fn(x, y)
    return out


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (11, 6, 10)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
