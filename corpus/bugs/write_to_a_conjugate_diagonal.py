"""diagonal, any write on complex64 with a conj input: an input is left with wrong values (in pass reinplace_inplaceable_ops)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(p):
    t = torch.diagonal(p, 1, 1, -1)
    t.neg_()


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    p = cast(torch.tensor([[[1 + 2j, 2 + 3j]]], dtype=torch.complex64)).conj()
    out = fn(p)
    return p


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (1,)])

torch.testing.assert_close(actual, expected, equal_nan=True)
