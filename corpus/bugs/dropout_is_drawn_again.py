"""backward of alpha_dropout(0-dim float32, float literal) with activation_memory_budget=0: wrong gradient (in recomputation)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._functorch.config
import torch._inductor.config

if hasattr(torch._functorch.config, "activation_memory_budget"):
    torch._functorch.config.activation_memory_budget = 0
if hasattr(torch._inductor.config, "fallback_random"):
    torch._inductor.config.fallback_random = True


def fn(x):
    return torch.alpha_dropout(x, 0.5, True)


def gradients(outputs, inputs, cotangents):
    pairs = [pair for pair in zip(outputs, cotangents) if pair[0].requires_grad]
    if not pairs:
        return [None for _ in inputs]
    outputs, cotangents = zip(*pairs)
    return torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True)


def run(fn):
    x = torch.tensor(1.0, dtype=torch.float32, requires_grad=True)
    grad = torch.tensor(1.0, dtype=torch.float32)
    torch.manual_seed(0)
    out = fn(x)
    torch.manual_seed(1)
    grad_ = gradients([out], [x], [grad])[0]
    return torch.zeros_like(x) if grad_ is None else grad_.clone()


expected = run(fn)
actual = run(torch.compile(fn, backend="aot_eager"))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: 0.0,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# Rounding or a tie can take even a right result past default tolerances.
# Neither can take these elements past these bounds.
try:
    torch.testing.assert_close(got[0], want[0], rtol=0, atol=1.2e-38)
except AssertionError:
    torch.testing.assert_close(actual, expected, equal_nan=True)  # At default tolerances.
    raise
