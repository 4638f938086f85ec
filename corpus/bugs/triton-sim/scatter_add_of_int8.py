"""scatter_reduce(int8, int64, int8): CompilationError: Triton cannot compile for sm_90: ValueError: atomic_add does not support int8 (in lowering aten.scatter_reduce)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

if not torch.cuda.is_available():
    from conformance_scripts.simulation import (
        rerun,  # Needs the Python of `./dev target triton-sim`.
    )

    rerun(__file__)

torch.set_num_threads(1)
torch.set_default_device("cuda")
torch.backends.cudnn.allow_tf32 = False


def fn(n, index, m):
    return torch.scatter_reduce(n, 0, index, m, "sum")


def run(fn):
    n = torch.tensor([1, 2], dtype=torch.int8)
    index = torch.ones((1,), dtype=torch.int64)
    m = torch.ones((1,), dtype=torch.int8)
    out = fn(n, index, m)


run(fn)  # Eager is fine.
run(torch.compile(fn))
