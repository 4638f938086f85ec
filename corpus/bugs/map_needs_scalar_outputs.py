"""any operator on float32 with map: DataDependentOutputException: aten._local_scalar_dense.default (in _subclasses/fake_impls.py:local_scalar_dense)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x):
    def each2(t3):
        return t3.atan()

    t2 = torch._higher_order_ops.map(each2, x)
    return t2


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(torch.compile(fn))
