"""conv1d(float32, float32): OpConversionFailure: aten.conv1d.default: Data batch and filters rank do not match (data batch shape: [?,?], filters sha... (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, y):
    return torch.nn.functional.conv1d(x, y)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    y = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
