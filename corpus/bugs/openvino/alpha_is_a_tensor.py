"""add(float32, float literal, alpha=0-dim float32): OpConversionFailure: aten.add.Tensor: Bad as from: N2ov8frontend4type6PyNoneE to: N2ov6OutputINS_4NodeEEE (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(a, x):
    return x.add(2.0, alpha=a)


def run(fn):
    a = torch.tensor(1.0, dtype=torch.float32)
    x = torch.ones((1,), dtype=torch.float32)
    out = fn(a, x)


run(fn)  # Eager is fine.
run(compile_function(fn))
