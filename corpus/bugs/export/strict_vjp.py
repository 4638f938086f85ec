"""a function with no operators on float32 with vjp: RuntimeError: Cannot access data pointer of Tensor that doesn't have storage (in _dynamo/utils.py:clone_input)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


class Model(torch.nn.Module):
    def __init__(self, table2):
        super().__init__()
        self.table2 = table2

    def fn(self, z, x, table):
        def function0(t1, t2):
            return x

        t, pullback = torch.func.vjp(function0, table, self.table2)
        t3, t4 = pullback(z)
        return t


def run(wrap):
    table = torch.ones((1,), dtype=torch.float32)
    table3 = torch.ones((1,), dtype=torch.float32)
    z = torch.ones((1,), dtype=torch.float32)
    x = torch.ones((1,), dtype=torch.float32)
    model = Model(table3)
    fn = wrap(model.fn)
    out = fn(z, x, table)


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method, strict=True))
