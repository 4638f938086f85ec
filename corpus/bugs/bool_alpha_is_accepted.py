"""add(float32, float literal, alpha): no error where eager raises

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    return torch.add(x, 2.0, alpha=True)


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    try:
        out = fn(x)
    except Exception as error:
        return error
    return None


error = run(fn)
assert (run(torch.compile(fn)) is None) == (error is None), f"only eager raises: {error}"
