"""add(complex64, complex64, alpha=complex literal): wrong values (in translation of aten.add)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x, table):
    return x.add(table, alpha=2 + 1j)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(fn, cast=lambda t: t):
    table = cast(torch.tensor([1 + 2j], dtype=torch.complex64))
    x = cast(torch.tensor([1 + 2j], dtype=torch.complex64))
    out = fn(x, table)
    return out


expected = run(fn)
actual = run(compile_function(fn))

torch.set_default_dtype(torch.float64)
baseline = run(fn, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])

torch.testing.assert_close(actual, expected, equal_nan=True)
