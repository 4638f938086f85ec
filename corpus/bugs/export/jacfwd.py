"""a function with no operators on float32 with jacfwd: AttributeError: 'Tensor' object has no attribute 'constant' (in _subclasses/fake_tensor.py:<genexpr>)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


def fn(x):
    def function0(t1):
        return t1

    t = torch.func.jacfwd(function0)(x)
    return t


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
