"""embedding_bag(float32, int64, int64, float32): wrong values (in translation of aten.embedding_bag)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, index, n, y):
    t, t2, t3, t4 = torch.embedding_bag(x, index, n, False, 0, False, y, False, -1)
    return t


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(
        torch.tensor(
            [
                [1.0, 2.0, 3.0, 4.0, 5.0],
                [6.0, 7.0, 8.0, 9.0, 1.0],
                [2.0, 3.0, 4.0, 5.0, 6.0],
                [7.0, 8.0, 9.0, 1.0, 2.0],
                [3.0, 4.0, 5.0, 6.0, 7.0],
            ],
            dtype=torch.float32,
        )
    )
    index = torch.tensor([4], dtype=torch.int64)
    n = torch.zeros((1,), dtype=torch.int64)
    y = cast(torch.ones((1,), dtype=torch.float32))
    out = fn(x, index, n, y)
    return out


expected = run(fn)
actual = run(compile_function(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index_].item() for index_ in (4, 3, 2)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
