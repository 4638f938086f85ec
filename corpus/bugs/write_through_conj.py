"""mH, mul_, real on complex64: RuntimeError: view_as_real doesn't work on unresolved conjugated tensors.  To resolve the conjugate tensor so you can vi...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z):
    t = z.mH
    t *= 2.0
    t2 = z.real


def run(fn):
    z = torch.tensor([[1 + 2j]], dtype=torch.complex64)
    out = fn(z)


run(fn)  # Eager is fine.
run(torch.compile(fn))
