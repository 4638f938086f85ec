"""unsafe_chunk, any write on float32: an input is left with wrong values

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="decompositions")


def fn(n):
    t, t2, t3, t4, t5 = n.unsafe_chunk(5)
    t5.neg_()
    return t2


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    n = cast(
        torch.tensor(
            [
                [
                    [1.0, 2.0, 3.0, 4.0, 5.0],
                    [6.0, 7.0, 8.0, 9.0, 1.0],
                    [2.0, 3.0, 4.0, 5.0, 6.0],
                    [7.0, 8.0, 9.0, 1.0, 2.0],
                    [3.0, 4.0, 5.0, 6.0, 7.0],
                ],
                [
                    [8.0, 9.0, 1.0, 2.0, 3.0],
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
                    [8.0, 9.0, 1.0, 2.0, 3.0],
                ],
                [
                    [4.0, 5.0, 6.0, 7.0, 8.0],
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
                    [4.0, 5.0, 6.0, 7.0, 8.0],
                ],
            ],
            dtype=torch.float32,
        )
    )
    out = fn(n)
    return n


expected = run(fn)
actual = run(compile_function(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (100, 101, 102)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
