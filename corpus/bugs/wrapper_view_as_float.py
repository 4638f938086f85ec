"""view, addr on float32, complex64 with enable_complex_wrapper: RuntimeError: expand: attempting to expand a dimension of length 2 -> 4! (in _refs/__init__.py:expand)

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
    t = z.view(torch.float32)
    return t.addr(x, t)


def run(fn):
    z = torch.tensor([1 + 2j, 2 + 3j], dtype=torch.complex64)
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(z, x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
