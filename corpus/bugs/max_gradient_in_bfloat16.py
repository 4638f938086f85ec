"""backward of any operator, max on bfloat16: wrong gradient (in lowering aten.max)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    t = x + 2.4
    return torch.max(t)


def gradients(outputs, inputs, cotangents):
    pairs = [pair for pair in zip(outputs, cotangents) if pair[0].requires_grad]
    if not pairs:
        return [None for _ in inputs]
    outputs, cotangents = zip(*pairs)
    return torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(torch.tensor([5.0, 6.0], dtype=torch.bfloat16, requires_grad=True))
    grad = cast(torch.tensor(1.0, dtype=torch.bfloat16))
    out = fn(x)
    grad_ = gradients([out], [x], [grad])[0]
    return torch.zeros_like(x) if grad_ is None else grad_.clone()


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# Rounding or a tie can take even a right result past default tolerances.
# Neither can take these elements past these bounds.
try:
    torch.testing.assert_close(got[0], want[0], rtol=0, atol=1.2e-38)
except AssertionError:
    torch.testing.assert_close(actual, expected, equal_nan=True)  # At default tolerances.
    raise
