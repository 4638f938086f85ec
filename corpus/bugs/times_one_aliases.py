"""mul(float32, float literal): returns a view of an input where eager makes a copy

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(w):
    return w * 1.0


def run(fn):
    w = torch.ones((1,), dtype=torch.float32)
    out = fn(w)
    inputs = {"w": w}
    address = out.untyped_storage().data_ptr()
    return [name for name, t in inputs.items() if t.untyped_storage().data_ptr() == address]


expected = run(fn)
actual = run(torch.compile(fn))
assert actual == expected, f"the output shares memory with {actual} instead of {expected}"
