"""linspace(float literal, float literal): AssertionError: sympy expression is NaN

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn():
    return torch.linspace(float("-inf"), 2.0, 6)


def run(fn):
    out = fn()


run(fn)  # Eager is fine.
run(torch.compile(fn))
