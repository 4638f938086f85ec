"""add(float32, complex literal) with enable_complex_wrapper: wrong output strides

Seen with PyTorch 2.15.0+cu132.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._functorch.config

torch.set_num_threads(1)
if hasattr(torch._functorch.config, "enable_complex_wrapper"):
    torch._functorch.config.enable_complex_wrapper = True


def fn(x):
    return x.add(2 + 1j)


def run(fn):
    x_data = torch.tensor(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 2.0, 3.0],
        dtype=torch.float32,
    )
    x = x_data.as_strided((2, 2, 2), (8, 1, 2))
    out = fn(x)
    return [step for step, size in zip(out.stride(), out.shape) if size > 1]


expected = run(fn)
actual = run(torch.compile(fn))
assert actual == expected, f"the strides are {actual} instead of {expected}"
