"""sum(float16): wrong output dtype (in translation of aten.sum)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x):
    return torch.sum(x)


def run(fn):
    x = torch.ones((1,), dtype=torch.float16)
    out = fn(x)
    return out


expected = run(fn).dtype
actual = run(compile_function(fn)).dtype
assert actual == expected, f"the dtype is {actual} instead of {expected}"
