"""istft(complex64): InvalidGraph: This is an invalid model. Type Error: Type 'tensor' of input parameter of operator (ScatterND) in node is ... (in onnxruntime_inference_collection.py:_create_inference_session)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(z):
    return torch.istft(z, 16)


def run(fn):
    z = torch.tensor(
        [
            [
                [1 + 2j, 2 + 3j],
                [3 + 4j, 4 + 5j],
                [5 + 6j, 6 + 7j],
                [7 + 8j, 8 + 2j],
                [9 + 3j, 1 + 4j],
                [2 + 5j, 3 + 6j],
                [4 + 7j, 5 + 8j],
                [6 + 2j, 7 + 3j],
                [8 + 4j, 9 + 5j],
            ],
        ],
        dtype=torch.complex64,
    )
    out = fn(z)


run(fn)  # Eager is fine.
run(compile_function(fn))
