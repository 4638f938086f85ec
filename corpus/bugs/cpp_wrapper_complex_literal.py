"""div(bool, complex literal) with cpp_wrapper: RuntimeError: expected dtype torch.complex64 but got dtype code 10 Error in op: torch.ops.aten.div.Tensor (in _inductor/output_code.py:__call__)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._inductor.config

torch.set_num_threads(1)
if hasattr(torch._inductor.config, "cpp_wrapper"):
    torch._inductor.config.cpp_wrapper = True


def fn(x):
    return x / (2 + 1j)


def run(fn):
    x = torch.ones((1,), dtype=torch.bool)
    out = fn(x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
