"""any operator on float32 with vmap: RuntimeError: We found a fake tensor in the exported program constant's list. This typically means our tracing system en... (in export/_trace.py:_export_for_training)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


def fn(x):
    def each1(t2):
        return t2 / 2.0

    t3 = torch.vmap(each1, out_dims=1)(x)
    return t3


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
