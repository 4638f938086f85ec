"""full_like(float32, 0-dim float32): PendingUnbackedSymbolNotFound: Pending unbacked symbols {zuf0} not in returned outputs FakeTensor(..., size=(1,)) ((1,),... (in experimental/symbolic_shapes.py:compute_unbacked_bindings)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(y, x):
    return torch.full_like(x, y)


def run(fn):
    y = torch.tensor(1.0, dtype=torch.float32)
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(y, x)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager", fullgraph=True))
