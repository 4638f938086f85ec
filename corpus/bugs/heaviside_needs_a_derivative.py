"""heaviside(float32, float32): RuntimeError: derivative for aten::heaviside is not implemented (in autograd/graph.py:_engine_run_backward)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x, buffer):
    return x.heaviside(buffer)


def run(fn):
    buffer = torch.ones((1,), dtype=torch.float32)
    x = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    out = fn(x, buffer)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
