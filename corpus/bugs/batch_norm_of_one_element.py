"""native_batch_norm(float32, float32, float32, float32, float32, float literal, float literal): ZeroDivisionError: float division by zero (in _decomp/decompositions.py:native_batch_norm_helper)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x, y, a, b, c):
    t, t2, t3 = torch.native_batch_norm(x, y, a, b, c, True, 2.0, 2.0)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    a = torch.ones((1,), dtype=torch.float32)
    b = torch.ones((1,), dtype=torch.float32)
    c = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y, a, b, c)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager"))
