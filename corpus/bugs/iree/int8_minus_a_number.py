"""sub(int8, int literal): CompilerToolError: unimplemented: for conversion to byte or char type dstOriginalDtype has to be passed to convertScalar... (in binaries.py:invoke_immediate)

Seen with PyTorch 2.14.1, iree-base-compiler 3.14.0, iree-base-runtime 3.14.0, iree-turbine 3.9.0, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("iree").compile, layer="iree")


def fn(n):
    return n.sub(0)


def run(fn):
    n = torch.ones((1,), dtype=torch.int8)
    out = fn(n)


run(fn)  # Eager is fine.
run(compile_function(fn))
