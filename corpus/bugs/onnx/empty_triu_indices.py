"""triu_indices(): AssertionError: aten::cat received all None or empty tensors (in core.py:aten_cat)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn():
    return torch.triu_indices(0, 0)


def run(fn):
    out = fn()


run(fn)  # Eager is fine.
run(compile_function(fn))
