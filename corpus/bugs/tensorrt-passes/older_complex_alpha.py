"""scatter_add, sub on int64, complex64: ValueError: alpha argument of type <class 'complex'> cannot be safely cast to type <class 'float'>! (in _refs/__init__.py:sub)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(z, x, u, y):
    t = torch.scatter_add(y, 0, x, u)
    return torch.sub(z, t, alpha=2 + 1j)


def run(fn):
    x = torch.zeros((1,), dtype=torch.int64)
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    u = torch.tensor([1 + 2j], dtype=torch.complex64)
    y = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z, x, u, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
