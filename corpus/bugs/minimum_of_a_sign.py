"""sign, minimum on int16: CppCompileError: error: no matching function for call to 'min_propagate_nan(int&, short int&)' (in _inductor/cpp_builder.py:_run_compile_cmd)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(x, y):
    t = torch.sign(x)
    return torch.minimum(t, y)


def run(fn):
    x = torch.ones((1,), dtype=torch.int16)
    y = torch.ones((1,), dtype=torch.int16)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(torch.compile(fn))
