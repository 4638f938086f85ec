"""hsplit, broadcast_to on float32: RuntimeError: [ConvertBroadcast3] END: node: opset3::Broadcast  (opset8::Slice  opset1::Constant  -> (f32[1,0,1]) CALLBA... (in _ov_api.py:compile_model)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x):
    t, t2, t3, t4 = x.hsplit([1, 1, 1])
    t5 = torch.broadcast_to(t4, [1, -1, 1])
    return t4, t5


def run(fn):
    x = torch.ones((1, 1, 1), dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
