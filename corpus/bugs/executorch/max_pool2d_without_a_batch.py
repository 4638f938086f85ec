"""max_pool2d(float32): AssertionError: Attempting to convert non-NHWC compatible node to NHWC (in channels_last_tagged_reshape_pass.py:input_to_nhwc)

Seen with PyTorch 2.14.1, executorch 1.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("executorch").compile, layer="executorch")


def fn(x):
    return torch.nn.functional.max_pool2d(x, 2)


def run(fn):
    x = torch.tensor([[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]], dtype=torch.float32)
    out = fn(x)


run(fn)  # Eager is fine.
run(compile_function(fn))
