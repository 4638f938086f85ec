"""aminmax(0-dim float32, dim): Fail: Node Op (ReduceMin) [ShapeInferenceError] axis must be in [-rank, rank-1]. Input rank was 0 (in onnxruntime_inference_collection.py:_create_inference_session)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x):
    t, t2 = torch.aminmax(x, dim=-1)
    return t


def run(fn):
    x = torch.tensor(1.0, dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
