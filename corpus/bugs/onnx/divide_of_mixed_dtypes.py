"""divide(float32, int64): Fail: Type Error: Type parameter of Optype (Div) bound to different types (tensor and tensor in node . (in onnxruntime_inference_collection.py:_create_inference_session)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x, y):
    return torch.divide(y, x)


def run(fn):
    x = torch.ones((1,), dtype=torch.int64)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
