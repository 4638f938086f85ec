"""add(0-dim complex128, float32) with enable_complex_wrapper: wrong output dtype (in complex rule aten.add)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._functorch.config

if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(x, y):
    return torch.add(x, y)


def run(fn):
    x = torch.tensor(1 + 2j, dtype=torch.complex128)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y)
    return out


expected = run(fn).dtype
actual = run(torch.compile(fn, backend="aot_eager")).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
