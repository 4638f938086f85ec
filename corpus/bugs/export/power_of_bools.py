"""pow, where on bool, float32: RuntimeError: expected predicate to be bool, got torch.int64 (in _refs/__init__.py:where)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


def fn(mask, x, y):
    t = mask**False
    return torch.where(t, x, y)


def run(fn):
    mask = torch.ones((1,), dtype=torch.bool)
    x = torch.ones((1,), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(mask, x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
