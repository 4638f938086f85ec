"""rsub, isfinite on int64: InvalidGraph: This is an invalid model. Type Error: Type 'tensor' of input parameter of operator (IsNaN) in node is inva... (in onnxruntime_inference_collection.py:_create_inference_session)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(m, x):
    t = torch.rsub(m, x)
    return t.isfinite()


def run(fn):
    m = torch.tensor(1, dtype=torch.int64)
    x = torch.tensor(1, dtype=torch.int64)
    out = fn(m, x)


run(fn)  # Eager is fine.
run(compile_function(fn))
