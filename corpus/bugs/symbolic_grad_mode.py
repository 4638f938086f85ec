"""clamp_min(float32) with scalar arithmetic, set_grad_enabled, dynamic=True: AsPythonConstantNotImplementedError: SymNodeVariable() is not a constant

Seen with PyTorch 2.15.0+cu132.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, size):
    t = torch.clamp_min(x, -5)
    value2 = size >= 2
    with torch.set_grad_enabled(value2):
        pass
    return value2


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x, 2)


run(fn)  # Eager is fine.
run(torch.compile(fn, dynamic=True))
