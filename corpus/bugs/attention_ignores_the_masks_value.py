"""permute, matmul, full, 4 more operators on bool, float32: wrong values (in pattern fuse_attention._sfdp_pattern_19)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y, mask, a, table):
    t = torch.permute(x, [0, 1, 3, 2])
    t2 = torch.matmul(y, t)
    t3 = torch.full([], 2.0)
    t4 = torch.div(t2, t3)
    t5 = torch.where(mask, t4, 2.0)
    t6 = torch.add(t5, a)
    t7 = t6.softmax(-1)
    return t7 @ table


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(
        torch.tensor(
            [
                [[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]],
                [[[7.0, 8.0, 9.0], [1.0, 2.0, 3.0]]],
                [[[4.0, 5.0, 6.0], [7.0, 8.0, 9.0]]],
            ],
            dtype=torch.float32,
        )
    )
    y = cast(
        torch.tensor(
            [
                [[[-1.3, -1.0, 0.56], [1.3, -1.1, -1.0]]],
                [[[1.1, 0.0, -0.0], [1.7, 1.0, 2.3]]],
                [[[-1.8, -1.7, 1.5], [-0.31, 2.4, 2.3]]],
            ],
            dtype=torch.float32,
        )
    )
    mask = torch.tensor([[False, True], [True, False]], dtype=torch.bool)
    a = cast(torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32))
    table = cast(
        torch.tensor(
            [
                [[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]],
                [[[7.0, 8.0, 9.0], [1.0, 2.0, 3.0]]],
                [[[4.0, 5.0, 6.0], [7.0, 8.0, 9.0]]],
            ],
            dtype=torch.float32,
        )
    )
    out = fn(x, y, mask, a, table)
    return out


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0, 1, 2)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# Rounding or a tie can take even a right result past default tolerances.
# Neither can take these elements past these bounds.
try:
    torch.testing.assert_close(got[0], want[0], rtol=0, atol=2.6e-06)
    torch.testing.assert_close(got[1], want[1], rtol=0, atol=4.8e-06)
    torch.testing.assert_close(got[2], want[2], rtol=0, atol=6.5e-06)
except AssertionError:
    torch.testing.assert_close(actual, expected, equal_nan=True)  # At default tolerances.
    raise
