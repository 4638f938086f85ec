"""_foreach_addcdiv(list of float32, list of float32, list of float32, float32): RuntimeError: Expected scalars to be on CPU, got meta instead. (in _subclasses/fake_impls.py:foreach_run_and_map_input_device)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(x, y, z, w, u, v, a):
    t, t2 = torch._foreach_addcdiv([x, y], [z, w], [u, v], a)
    return t2


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    z = torch.ones((1,), dtype=torch.float32)
    w = torch.ones((1,), dtype=torch.float32)
    u = torch.ones((1,), dtype=torch.float32)
    v = torch.ones((1,), dtype=torch.float32)
    a = torch.tensor([1.0, 2.0], dtype=torch.float32)
    out = fn(x, y, z, w, u, v, a)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="eager"))
