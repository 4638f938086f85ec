"""linspace(int argument, dtype=float32): NotImplementedError: Subtraction, the `-` operator, with a bool tensor is not supported. If you are trying to invert a m... (in fx/graph_module.py:__call__)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="decompositions")


def fn(s):
    return torch.linspace(s, True, 8, dtype=torch.float32)


def run(fn):
    out = fn(7)


run(fn)  # Eager is fine.
run(compile_function(fn))
