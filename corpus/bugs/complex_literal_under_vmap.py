"""sub(0-dim float32, complex literal) with vmap: RuntimeError: value cannot be converted to type float without overflow (in fx_passes/joint_graph.py:_deduce_value)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    def each17(t18):
        return t18 - (2 + 1j)

    t2 = torch.vmap(each17)(x)
    return t2


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
