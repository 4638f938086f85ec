"""add(float64, float literal): slightly wrong values (in translation of aten.add)

Seen with PyTorch 2.14.1, onnx 1.24.0, onnx-ir 1.2.0, onnxruntime 1.32.0, onnxscript 0.7.2, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("onnx").compile, layer="onnx-exporter")


def fn(x):
    return torch.add(x, 1.8)


def run(fn):
    x = torch.ones((1,), dtype=torch.float64)
    out = fn(x)
    return out


expected = run(fn)
actual = run(compile_function(fn))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: 2.8,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# These are within default tolerances, but beyond what rounding allows.
torch.testing.assert_close(got[0], want[0], rtol=0, atol=6.3e-15)
