"""any write, any operator on float32 with inputs on one storage on a later call: wrong values (in guards)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(w, u):
    w.neg_()
    return torch.add(w, u)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    w = cast(torch.ones((1,), dtype=torch.float32))
    u = cast(torch.ones((1,), dtype=torch.float32))
    u2_data = cast(torch.ones((1,), dtype=torch.float32))
    u2 = u2_data.as_strided((1,), (1,))
    w2 = u2_data.as_strided((1,), (1,))
    out = fn(w, u)
    out2 = fn(w2, u2)
    return out2


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
