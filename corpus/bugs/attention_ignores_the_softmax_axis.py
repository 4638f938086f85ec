"""transpose, matmul, div, softmax on float32: wrong values (in pattern fuse_attention._sfdp_pattern_1)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y, table):
    t = torch.transpose(table, -2, -1)
    t2 = x.matmul(t)
    t3 = torch.div(t2, 2.0)
    t4 = t3.softmax(2)
    return t4 @ y


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    table = cast(torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32))
    x_data = cast(torch.tensor([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], dtype=torch.float32))
    x = x_data.as_strided((1, 1, 2, 2), (7, 1, 4, 2))
    y = cast(torch.tensor([[[1.0, 2.0], [3.0, 4.0]]], dtype=torch.float32))
    out = fn(x, y, table)
    return out


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0, 1, 3)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
