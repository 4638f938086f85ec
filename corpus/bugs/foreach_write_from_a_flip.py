"""flip, _foreach_addcdiv_ on float32: an input is left with wrong values (in lowering prims.rev)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y):
    t = x.flip([2, 0, 1])
    torch._foreach_addcdiv_([x], [y], [t])


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(torch.tensor([[[1.0, 2.0]], [[3.0, 4.0]]], dtype=torch.float32))
    y = cast(torch.tensor([[[1.0, 2.0]], [[3.0, 4.0]]], dtype=torch.float32))
    out = fn(x, y)
    return x


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (3, 2)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
