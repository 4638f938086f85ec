"""ones, add on complex64: InvalidGraph: This is an invalid model. Type Error: Type 'tensor' of input parameter of operator (Add) in node is invali... (in onnxruntime_inference_collection.py:_create_inference_session)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-optimiser")


def fn(z):
    t = torch.ones([1], dtype=torch.complex64)
    return z + t


def run(fn):
    z = torch.tensor([1 + 2j], dtype=torch.complex64)
    out = fn(z)


run(fn)  # Eager is fine.
run(compile_function(fn))
