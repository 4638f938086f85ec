"""sub(float32, complex literal): AssertionError: got <class 'complex'> (in codegen/cpp_wrapper_cpu.py:fill_args)

Seen with PyTorch 2.14.1, python 3.13.16, vector ISA avx512 avx512_vnni.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("aoti").compile, layer="aoti")


def fn(z):
    return z - (2 + 1j)


def run(fn):
    z = torch.ones((1,), dtype=torch.float32)
    out = fn(z)


run(fn)  # Eager is fine.
run(compile_function(fn))
