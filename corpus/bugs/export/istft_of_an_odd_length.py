"""istft(complex64): AssertionError: Expected input.size(2) == n_fft, got 16 != 17 (in _refs/__init__.py:istft)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


def fn(x):
    return torch.istft(x, 17)


def run(fn):
    x = torch.tensor(
        [[1 + 2j], [2 + 3j], [3 + 4j], [4 + 5j], [5 + 6j], [6 + 7j], [7 + 8j], [8 + 2j], [9 + 3j]],
        dtype=torch.complex64,
    )
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
