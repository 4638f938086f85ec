"""diagonal_scatter(float32, float32): AssertionError: aot_autograd expected to have an entirely functional graph, but found %copy_to : [num_users=0] = call_fu... (in _aot_autograd/functional_utils.py:assert_functional_graph)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x, y):
    return x.diagonal_scatter(y)


def run(fn):
    x = torch.ones((1, 1), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
