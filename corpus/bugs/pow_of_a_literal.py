"""pow(int literal, complex64): AssertionError: expected size 2==2, stride 2==1 at dim=0; expected size 2==2, stride 1==2 at dim=1 Error in op: torch.op...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    return torch.pow(2, x)


def run(fn):
    x_data = torch.tensor(
        [1 + 2j, 2 + 3j, 3 + 4j, 4 + 5j, 5 + 6j, 6 + 7j, 7 + 8j],
        dtype=torch.complex64,
    )
    x = x_data.as_strided((2, 2), (1, 5))
    out = fn(x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
