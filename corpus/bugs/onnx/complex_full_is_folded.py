"""full, add on complex64: TypeError: must be real number, not complex (in _matcher.py:_match_constant)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-optimiser")


def fn(z):
    t = torch.full([], 2, dtype=torch.complex64)
    return torch.add(z, t)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z)


run(fn)  # Eager is fine.
run(compile_function(fn))
