"""lerp(complex64, complex64, complex literal): TypeError: '>=' not supported between instances of 'complex' and 'float'

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(t1, t2):
    return torch.lerp(t1, t2, 2 + 1j)


def run(fn):
    t1 = torch.tensor([1 + 2j], dtype=torch.complex64)
    t2 = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(t1, t2)


run(fn)  # Eager is fine.
run(torch.compile(fn))
