"""any operator, addcmul_ on float32: OpConversionFailure: aten.addcmul_.default: Got less inputs 3 than expected 4 (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


def fn(x, c, d, y):
    t = torch.sub(y, x)
    t.addcmul_(c, d)
    return t


def run(fn):
    x = torch.ones((1,), dtype=torch.float32)
    c = torch.ones((1,), dtype=torch.float32)
    d = torch.ones((1,), dtype=torch.float32)
    y = torch.ones((1,), dtype=torch.float32)
    out = fn(x, c, d, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
