"""add(complex64, complex64) with enable_complex_wrapper: RuntimeError: shape '[1, 2]' is invalid for input of size 1

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._functorch.config

torch.set_num_threads(1)
if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(z, x):
    return x + z


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    x = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z, x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
