"""sub(complex64, complex64, alpha=complex literal): AssertionError: expected arg to be int, float, or bool, got <class 'complex'> (in codegen/cpp_wrapper_cpu.py:fill_args)

Seen with PyTorch 2.14.1, python 3.13.16, vector ISA avx512 avx512_vnni.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("aoti").compile, layer="aoti")


def fn(z, x):
    return torch.sub(z, x, alpha=2 + 1j)


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    x = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z, x)


run(fn)  # Eager is fine.
run(compile_function(fn))
