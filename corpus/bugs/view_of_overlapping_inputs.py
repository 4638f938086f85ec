"""add_, copy_, broadcast_to on float32 with inputs on one storage: RuntimeError: The expanded size of the tensor (1) must match the existing size (11) at non-singleton dimension 3.  Targe...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(y, a, b, x):
    x.add_(a)
    y.copy_(b)
    return torch.broadcast_to(y, [1, 1, -1, 1])


def run(fn):
    b = torch.ones((1,), dtype=torch.float32)
    y_data = torch.tensor(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 2.0],
        dtype=torch.float32,
    )
    y = y_data.as_strided((1, 1), (1, 1), 3)
    a = y_data.as_strided((1,), (1,), 3)
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(y, a, b, x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
