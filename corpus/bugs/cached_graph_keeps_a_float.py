"""clamp(float32, float literal, float argument) on a later call: wrong values (in graph caches)

Seen with PyTorch 2.14.1.
"""

import os
import uuid

os.environ["TORCH_COMPILE_CACHE_KEY_TAG"] = uuid.uuid4().hex

import torch

torch.set_num_threads(1)


def fn(x, s):
    return torch.clamp(x, 2.0, s)


def gradients(outputs, inputs, cotangents):
    pairs = [pair for pair in zip(outputs, cotangents) if pair[0].requires_grad]
    if not pairs:
        return [None for _ in inputs]
    outputs, cotangents = zip(*pairs)
    return torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    x = cast(torch.ones((1,), dtype=torch.float32))
    x2 = cast(torch.ones((1,), dtype=torch.float32, requires_grad=True))
    grad = cast(torch.ones((1,), dtype=torch.float32))
    out = fn(x, 2.25)
    out2 = fn(x2, -3.0)
    gradients([out2], [x2], [grad])
    out3 = fn(x2, 0.5)
    return out3


expected = run(fn)
actual = run(torch.compile(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
