"""mul, slice_scatter on bool: CppCompileError: error: operands to '?:' have different types 'at::vec::CPU_CAPABILITY::VecMask<int, 1>' and 'at::vec::C... (in _inductor/cpp_builder.py:_run_compile_cmd)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y, z):
    t = torch.mul(y, z)
    return torch.slice_scatter(x, t, dim=1, start=10, step=2)


def run(fn):
    x = torch.ones((20, 20, 20), dtype=torch.bool)
    y = torch.ones((20, 5, 20), dtype=torch.bool)
    z = torch.tensor(True, dtype=torch.bool)
    out = fn(x, y, z)


run(fn)  # Eager is fine.
run(torch.compile(fn))
