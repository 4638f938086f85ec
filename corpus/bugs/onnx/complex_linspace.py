"""linspace(float literal, dtype=complex64): Fail: Exception during loading: MLDataType for: tensor is not currently registered or supported (in onnxruntime_inference_collection.py:_create_inference_session)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-optimiser")


def fn():
    return torch.linspace(2.0, -3, 7, dtype=torch.complex64)


def run(fn):
    out = fn()


run(fn)  # Eager is fine.
run(compile_function(fn))
