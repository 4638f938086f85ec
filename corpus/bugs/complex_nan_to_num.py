"""nan_to_num(complex64): RuntimeError: Complex dtype is not supported for isneginf, got dtype torch.complex64

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(buffer):
    return torch.nan_to_num(buffer)


def run(fn):
    buffer = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(buffer)


run(fn)  # Eager is fine.
run(torch.compile(fn))
