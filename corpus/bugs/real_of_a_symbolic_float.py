"""mul(float32, float argument) with scalar arithmetic, dynamic=True: AttributeError: 'SymFloat' object has no attribute 'real' (in _dynamo/utils.py:run_node)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x, value):
    value2 = value.real
    return x.mul(value2)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x, -4.0)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager", dynamic=True))
