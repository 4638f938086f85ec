"""to(complex64, float32) with enable_complex_wrapper: wrong output dtype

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
    return z.to(torch.float32)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z)
    return out


expected = run(fn).dtype
actual = run(torch.compile(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
