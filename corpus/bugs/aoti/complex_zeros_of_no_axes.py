"""zeros(dtype=complex64): RuntimeError: isSymIntList() || isIntList() INTERNAL ASSERT FAILED at \"ivalue_inl.h\":1997, please report a bug to PyTorc... (in pt2_archive/_package.py:__call__)

Seen with PyTorch 2.14.1, python 3.13.16, vector ISA avx512 avx512_vnni.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("aoti").compile, layer="aoti")


def fn():
    return torch.zeros([], dtype=torch.complex64)


def run(fn):
    out = fn()


run(fn)  # Eager is fine.
run(compile_function(fn))
