"""argmax(0-dim float32, dim): OpConversionFailure: aten.argmax.default: Shape inference input shapes {[],[]} (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    return x.argmax(dim=-1)


def run(fn):
    x = torch.tensor(1.0, dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
