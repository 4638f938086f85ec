"""any operator with a neg-bit input: wrong values (in translation of a conj or neg bit)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


class Model(torch.nn.Module):
    def __init__(self, table):
        super().__init__()
        self.table = table

    def fn(self):
        return torch.neg(self.table)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(wrap, cast=lambda t: t):
    table2 = torch._neg_view(cast(torch.ones((1,), dtype=torch.float32)))
    model = Model(table2)
    fn = wrap(model.fn)
    out = fn()
    return out


expected = run(lambda method: method)
actual = run(lambda method: compile_function(method))

torch.set_default_dtype(torch.float64)
baseline = run(lambda method: method, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
