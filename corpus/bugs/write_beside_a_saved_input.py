"""div, any write on float32 with inputs on one storage: RuntimeError: one of the variables needed for gradient computation has been modified by an inplace operation: [torch.Flo... (in autograd/graph.py:_engine_run_backward)

Seen with PyTorch 2.14.1.
"""

import torch


def fn(z, w, x):
    t = torch.div(x, z)
    w.zero_()
    return t


def run(fn):
    z_data = torch.ones((1,), dtype=torch.float32)
    z = z_data.as_strided((), ())
    w = z_data.as_strided((), ())
    x = torch.ones((1,), dtype=torch.float32, requires_grad=True)
    out = fn(z, w, x)


run(fn)  # Eager is fine.
run(torch.compile(fn, backend="aot_eager"))
