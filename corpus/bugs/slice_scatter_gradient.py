"""backward of slice_scatter(float32, float32): wrong gradient (in guessed strides of cotangents)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(y, x):
    return torch.slice_scatter(x, y, 1, 0, None, 3)


def gradients(outputs, inputs, cotangents):
    pairs = [pair for pair in zip(outputs, cotangents) if pair[0].requires_grad]
    if not pairs:
        return [None for _ in inputs]
    outputs, cotangents = zip(*pairs)
    return torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    y = cast(torch.tensor([[[1.0, 2.0, 3.0]]], dtype=torch.float32))
    x_data = cast(torch.tensor([1.0, 2.0, 3.0, 4.0, 5.0], dtype=torch.float32))
    x = x_data.as_strided((1, 2, 3), (5, 2, 1)).detach().requires_grad_()
    grad = cast(torch.tensor([[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]], dtype=torch.float32))
    out = fn(y, x)
    grad_ = gradients([out], [x], [grad])[0]
    return torch.zeros_like(x) if grad_ is None else grad_.clone()


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (2,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
