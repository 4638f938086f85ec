"""to(complex64, int64) with enable_complex_wrapper: TypeError: Unsupported dtype for constituent tensors. Supported dtypes are: {torch.float16, torch.float64, torch.float32...

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._functorch.config

torch.set_num_threads(1)
if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(z):
    return z.to(torch.int64)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z)


run(fn)  # Eager is fine.
run(torch.compile(fn))
