"""select, any write, mul on float32 on a later call: wrong values (in lowering aten.mul)

Seen with PyTorch 2.14.1.
"""

import os
import uuid

os.environ["TORCH_COMPILE_CACHE_KEY_TAG"] = uuid.uuid4().hex

import torch

torch.set_num_threads(1)


def fn(x, y):
    t = x.select(-1, 2)
    t.neg_()
    return x.mul(y)


def gradients(outputs, inputs, cotangents):
    pairs = [pair for pair in zip(outputs, cotangents) if pair[0].requires_grad]
    if not pairs:
        return [None for _ in inputs]
    outputs, cotangents = zip(*pairs)
    return torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(torch.tensor([1.0, 2.0, 3.0, 4.0], dtype=torch.float32))
    y = cast(torch.tensor([1.0, 2.0, 3.0, 4.0], dtype=torch.float32, requires_grad=True))
    grad = cast(torch.tensor([1.0, 2.0, 3.0, 4.0], dtype=torch.float32))
    out = fn(x, y)
    gradients([out], [y], [grad])
    out2 = fn(x, y)
    return out2


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (3, 2, 1)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
