"""dot(uint8, uint8): InvalidGraph: This is an invalid model. Type Error: Type 'tensor' of input parameter of operator (MatMul) in node is inv... (in onnxruntime_inference_collection.py:_create_inference_session)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(m, k):
    return m.dot(k)


def run(fn):
    m = torch.ones((1,), dtype=torch.uint8)
    k = torch.ones((1,), dtype=torch.uint8)
    out = fn(m, k)


run(fn)  # Eager is fine.
run(compile_function(fn))
