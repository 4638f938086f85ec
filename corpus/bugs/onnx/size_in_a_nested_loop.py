"""lt, zeros, add, mul on float32 with size, while_loop: AttributeError: 'int' object has no attribute '_add_usage' (in _core.py:__init__)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x, y):
    def goes_on13(t14, t15):
        return t14.lt(0)

    def step17(t18, t19):
        size = t19.size(-1)
        t2 = torch.zeros([])

        def goes_on24(t25, t26):
            return t25.lt(size)

        def step28(t29, t30):
            t4 = t30 + t29
            t5 = t29 + 1
            return t5, t4

        t6, t7 = torch.while_loop(goes_on24, step28, (t2, t19))
        t8 = t19 * t7
        t9 = t18.add(1)
        return t9, t8

    t10, t11 = torch.while_loop(goes_on13, step17, (y, x))
    return t11


def run(fn):
    x = torch.tensor([1.0, 2.0], dtype=torch.float32)
    y = torch.tensor(1.0, dtype=torch.float32)
    out = fn(x, y)


run(fn)  # Eager is fine.
run(compile_function(fn))
