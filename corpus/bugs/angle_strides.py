"""angle(complex64): wrong output strides (in decomposition aten.angle)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z):
    return torch.angle(z)


def run(fn):
    z_data = torch.tensor([1 + 2j, 2 + 3j, 3 + 4j, 4 + 5j], dtype=torch.complex64)
    z = z_data.as_strided((2, 2), (1, 2))
    out = fn(z)
    return [step for step, size in zip(out.stride(), out.shape) if size > 1]


expected = run(fn)
actual = run(torch.compile(fn))
assert actual == expected, f"the strides are {actual} instead of {expected}"
