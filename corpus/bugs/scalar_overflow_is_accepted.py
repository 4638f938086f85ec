"""lerp(float32, float32, float literal): no error where eager raises

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z, w):
    return torch.lerp(z, w, 1.3611293865541154e39)


def run(fn):
    z = torch.ones((1,), dtype=torch.float32)
    w = torch.ones((1,), dtype=torch.float32)
    try:
        out = fn(z, w)
    except Exception as error:
        return error
    return None


error = run(fn)
assert (run(torch.compile(fn)) is None) == (error is None), f"only eager raises: {error}"
