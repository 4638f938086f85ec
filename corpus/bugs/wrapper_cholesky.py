"""linalg.cholesky(float32) with enable_complex_wrapper: NotImplementedError: There was no rule registered for HigherOrderOperator with_effects and mode <torch._subclasses.compl...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._functorch.config

torch.set_num_threads(1)
if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(x, y):
    t = torch.linalg.cholesky(x)
    return y


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    y = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(torch.compile(fn))
