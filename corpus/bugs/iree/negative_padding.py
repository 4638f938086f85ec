"""pad(float32): CompilerToolError: 'tensor.pad' op padding must be non-negative, got -1 (in binaries.py:invoke_immediate)

Seen with PyTorch 2.14.1, iree-base-compiler 3.14.0, iree-base-runtime 3.14.0, iree-turbine 3.9.0, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("iree").compile, layer="iree")


def fn(x):
    return torch.nn.functional.pad(x, [1, -1])


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
