"""embedding(float32, empty int64): signal: Aborted (in translation of aten.embedding)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, index):
    return torch.embedding(x, index)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    index = torch.empty((0,), dtype=torch.int64)
    out = fn(x, index)


run(fn)  # Eager is fine.
run(compile_function(fn))
