"""nonzero(float32): DynamicOutputShapeException: aten.nonzero.default (in _subclasses/fake_impls.py:nonzero)

Seen with PyTorch 2.14.1, python 3.13.16, vector ISA avx512 avx512_vnni.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("aoti").compile, layer="aoti")


class Model(torch.nn.Module):
    def __init__(self, table):
        super().__init__()
        self.table = table

    def fn(self):
        return self.table.nonzero()


def run(wrap):
    table2 = torch.ones((1,), dtype=torch.float32)
    model = Model(table2)
    fn = wrap(model.fn)
    out = fn()


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method))
