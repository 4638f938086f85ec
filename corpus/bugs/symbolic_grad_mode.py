"""a function with no operators with scalar arithmetic, set_grad_enabled, dynamic=True: AsPythonConstantNotImplementedError: SymNodeVariable() is not a constant

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(size):
    value = size == 4
    with torch.set_grad_enabled(value):
        pass


def run(fn):
    out = fn(5)


run(fn)  # Eager is fine.
run(torch.compile(fn, dynamic=True))
