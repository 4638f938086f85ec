"""backward of linalg.solve_triangular(complex64, complex64, upper): AssertionError: expected size 2==2, stride 2==1 at dim=0; expected size 2==2, stride 1==2 at dim=1 Error in op: torch.op...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z, w):
    return torch.linalg.solve_triangular(z, w, upper=True)


def run(fn):
    z = torch.tensor([[1 + 2j, 2 + 3j], [3 + 4j, 4 + 5j]], dtype=torch.complex64)
    w = torch.tensor(
        [[1 + 2j, 2 + 3j], [3 + 4j, 4 + 5j]],
        dtype=torch.complex64,
        requires_grad=True,
    )
    grad = torch.tensor([[1 + 2j, 2 + 3j], [3 + 4j, 4 + 5j]], dtype=torch.complex64)
    out = fn(z, w)
    torch.autograd.grad(out, w, grad, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
