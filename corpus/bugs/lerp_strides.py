"""lerp(float32, float32, float32): wrong output strides

Seen with PyTorch 2.15.0+cu132.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(w, u, v):
    return torch.lerp(w, u, v)


def run(fn):
    w_data = torch.tensor([1.0, 2.0, 3.0, 4.0, 5.0], dtype=torch.float32)
    w = w_data.as_strided((2, 2), (1, 3))
    v = torch.tensor([1.0, 2.0], dtype=torch.float32)
    u = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32)
    out = fn(w, u, v)
    return [step for step, size in zip(out.stride(), out.shape) if size > 1]


expected = run(fn)
actual = run(torch.compile(fn))
assert actual == expected, f"the strides are {actual} instead of {expected}"
