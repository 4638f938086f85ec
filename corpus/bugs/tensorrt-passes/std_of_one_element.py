"""std(float32): RuntimeError: correction term was non-positive, got: 0.0 (in _decompositions.py:var_decomposition)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(x):
    return x.std()


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
