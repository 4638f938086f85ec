"""_foreach_addcdiv_(list of complex64, list of complex64, list of complex64): AssertionError: <built-in function getitem> is not an OpOverload (in _inductor/graph.py:call_function)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(u, x, buffer):
    torch._foreach_addcdiv_([u], [buffer], [x])


def run(fn):
    u = torch.tensor([1 + 2j], dtype=torch.complex64)
    buffer = torch.tensor([1 + 2j], dtype=torch.complex64)
    x = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(u, x, buffer)


run(fn)  # Eager is fine.
run(torch.compile(fn))
