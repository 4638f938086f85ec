"""amax on float32: RuntimeError: [ReduceMerge] END: node: opset1::ReduceMax  (opset1::ReduceMax  opset1::Constant Constant_82820[0]:i64[1])... (in _ov_api.py:compile_model)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    t = x.amax(dim=[0])
    return torch.amax(t, dim=-1)


def run(fn):
    x = torch.tensor(1.0, dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
