"""sub(complex128, complex literal, alpha): slightly wrong values (in translation of aten.sub)

Seen with PyTorch 2.14.1, python 3.13.16, torch-tensorrt 2.14.0.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("tensorrt-passes").compile, layer="tensorrt-passes"
)


def fn(x):
    return x.sub(0.4 + 1.9j, alpha=3)


def run(fn):
    x = torch.tensor([1 + 2j], dtype=torch.complex128)
    out = fn(x)
    return out


expected = run(fn)
actual = run(compile_function(fn))

# What a run with every kernel in float64 gave, by flat index.
baseline = {
    0: -0.20000000000000018 - 3.6999999999999993j,
}
for index, value in baseline.items():
    print("float64", value, "eager", expected.flatten()[index].item(), end=" ")
    print("compiled", actual.flatten()[index].item())

got, want = actual.flatten().tolist(), expected.flatten().tolist()
# These are within default tolerances, but beyond what rounding allows.
torch.testing.assert_close(got[0], want[0], rtol=0, atol=2.3e-14)
