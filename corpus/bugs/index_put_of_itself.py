"""any operator, index_put on int64, complex64: RuntimeError: unsupported operation: some elements of the input tensor and the written-to tensor refer to a single memor... (in _inductor/output_code.py:__call__)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z, index, table):
    t = z / table
    return torch.index_put(t, [index], t)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    table = torch.tensor([1 + 2j], dtype=torch.complex64)
    index = torch.zeros((1,), dtype=torch.int64)
    out = fn(z, index, table)


run(fn)  # Eager is fine.
run(torch.compile(fn))
