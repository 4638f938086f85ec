"""lstm(float32, list of float32, list of float32, float literal): Fail: Node Op (Concat) [ShapeInferenceError] All inputs to Concat must have same rank. Input 1 has rank 1 != 2 (in onnxruntime_inference_collection.py:_create_inference_session)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x, y, a, b, c, d, z, w, u, v, c2, d2):
    t, t2, t3 = torch.lstm(
        x, [y, a], [b, b, c, d, z, w, u, v, c2, d2], True, 2, 2.0, False, False, False
    )
    return t


def run(fn):
    x = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32)
    y = torch.tensor([[[1.0, 2.0]], [[3.0, 4.0]]], dtype=torch.float32)
    a = torch.tensor([[[1.0, 2.0, 3.0]], [[4.0, 5.0, 6.0]]], dtype=torch.float32)
    b = torch.tensor(
        [
            [1.0, 2.0],
            [3.0, 4.0],
            [5.0, 6.0],
            [7.0, 8.0],
            [9.0, 1.0],
            [2.0, 3.0],
            [4.0, 5.0],
            [6.0, 7.0],
            [8.0, 9.0],
            [1.0, 2.0],
            [3.0, 4.0],
            [5.0, 6.0],
        ],
        dtype=torch.float32,
    )
    c = torch.tensor(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 2.0, 3.0],
        dtype=torch.float32,
    )
    d = torch.tensor(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 2.0, 3.0],
        dtype=torch.float32,
    )
    z = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], dtype=torch.float32)
    w = torch.tensor(
        [
            [1.0, 2.0],
            [3.0, 4.0],
            [5.0, 6.0],
            [7.0, 8.0],
            [9.0, 1.0],
            [2.0, 3.0],
            [4.0, 5.0],
            [6.0, 7.0],
            [8.0, 9.0],
            [1.0, 2.0],
            [3.0, 4.0],
            [5.0, 6.0],
        ],
        dtype=torch.float32,
    )
    u = torch.tensor(
        [
            [1.0, 2.0],
            [3.0, 4.0],
            [5.0, 6.0],
            [7.0, 8.0],
            [9.0, 1.0],
            [2.0, 3.0],
            [4.0, 5.0],
            [6.0, 7.0],
            [8.0, 9.0],
            [1.0, 2.0],
            [3.0, 4.0],
            [5.0, 6.0],
        ],
        dtype=torch.float32,
    )
    v = torch.tensor(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 2.0, 3.0],
        dtype=torch.float32,
    )
    c2 = torch.tensor(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 2.0, 3.0],
        dtype=torch.float32,
    )
    d2 = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], dtype=torch.float32)
    out = fn(x, y, a, b, c, d, z, w, u, v, c2, d2)


run(fn)  # Eager is fine.
run(compile_function(fn))
