"""backward of any operator, any view, add_ on float32 with inputs on one storage: missing gradient (in synthetic bases)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x, y, a):
    t = torch.neg(x)
    t2 = t.view([1, 1, 1])
    y.add_(a)
    return t, t2


def gradients(outputs, inputs, cotangents):
    pairs = [pair for pair in zip(outputs, cotangents) if pair[0].requires_grad]
    if not pairs:
        return [None for _ in inputs]
    outputs, cotangents = zip(*pairs)
    return torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    a_data = torch.ones((1,), dtype=torch.float32)
    a = a_data.as_strided((1,), (1,))
    y = a_data.as_strided((1,), (1,))
    grad = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(x, y, a)
    return gradients([out[1]], [x], [grad])[0]


expected = run(fn) is not None
actual = run(torch.compile(fn, backend="aot_eager")) is not None
assert actual == expected, f"whether x has a gradient is {actual} instead of {expected}"
