"""split_with_sizes, cat on float32: returns a view of an input where eager makes a copy (in pattern post_grad.splitwithsizes_cat_replace)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(weight):
    t, t2 = torch.split_with_sizes(weight, [1, 1], dim=1)
    return torch.cat([t, t2], dim=1)


def run(fn):
    weight = torch.tensor([[1.0, 2.0]], dtype=torch.float32)
    out = fn(weight)
    inputs = {"weight": weight}
    address = out.untyped_storage().data_ptr()
    return [name for name, t in inputs.items() if t.untyped_storage().data_ptr() == address]


expected = run(fn)
actual = run(torch.compile(fn))
assert actual == expected, f"the output shares memory with {actual} instead of {expected}"
