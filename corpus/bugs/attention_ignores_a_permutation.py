"""permute, transpose, matmul, softmax on float32: wrong values (in pattern fuse_attention._sfdp_pattern_23)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, weight):
    t = torch.permute(weight, [0, 2, 1, 3])
    t2 = torch.permute(weight, [0, 2, 1, 3])
    t3 = torch.permute(x, [3, 2, 1, 0])
    t4 = t2.transpose(-2, 3)
    t5 = t @ t4
    t6 = t5.softmax(-1)
    return torch.matmul(t6, t3)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    weight = cast(
        torch.tensor(
            [
                [[[1.0, 2.0, 3.0]], [[4.0, 5.0, 6.0]], [[7.0, 8.0, 9.0]]],
                [[[1.0, 2.0, 3.0]], [[4.0, 5.0, 6.0]], [[7.0, 8.0, 9.0]]],
                [[[1.0, 2.0, 3.0]], [[4.0, 5.0, 6.0]], [[7.0, 8.0, 9.0]]],
            ],
            dtype=torch.float32,
        )
    )
    x = cast(
        torch.tensor(
            [
                [[[1.0, 2.0, 3.0]], [[4.0, 5.0, 6.0]], [[7.0, 8.0, 9.0]]],
                [[[1.0, 2.0, 3.0]], [[4.0, 5.0, 6.0]], [[7.0, 8.0, 9.0]]],
                [[[1.0, 2.0, 3.0]], [[4.0, 5.0, 6.0]], [[7.0, 8.0, 9.0]]],
            ],
            dtype=torch.float32,
        )
    )
    out = fn(x, weight)
    return out


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (5, 2, 8)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# Rounding or a tie can take even a right result past default tolerances.
# Neither can take these elements past these bounds.
try:
    torch.testing.assert_close(got[5], want[5], rtol=0, atol=1.4e-05)
    torch.testing.assert_close(got[2], want[2], rtol=0, atol=1.4e-05)
    torch.testing.assert_close(got[8], want[8], rtol=0, atol=1.4e-05)
except AssertionError:
    torch.testing.assert_close(actual, expected, equal_nan=True)  # At default tolerances.
    raise
