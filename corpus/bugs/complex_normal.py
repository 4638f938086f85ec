"""normal(complex64, std=float literal): TypeError: '>=' not supported between instances of 'complex' and 'int' (in _refs/__init__.py:normal)

Seen with PyTorch 2.14.1.
"""

import torch
import torch._inductor.config

if hasattr(torch._inductor.config, "fallback_random"):
    torch._inductor.config.fallback_random = True


def fn(x):
    return torch.normal(x, std=2.0)


def run(fn):
    x = torch.tensor([1 + 2j], dtype=torch.complex64)
    torch.manual_seed(0)
    out = fn(x)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager"))
