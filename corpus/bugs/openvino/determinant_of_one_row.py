"""linalg.det(float32): RuntimeError: [EliminateReshape] END: node: opset1::Reshape aten::det/linalg_det/requires_3x3_1 (opset1::Reshape aten::d... (in _ov_api.py:compile_model)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    return torch.linalg.det(x)


def run(fn):
    x = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
