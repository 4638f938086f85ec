"""add(uint8, int literal, alpha) with a submodule: RuntimeError: Check failed (utils::extract_scalar(alpha, &alpha_val)): KernelCall failed at instruction 0:1 in operator ... (in translation of aten.add)

Seen with PyTorch 2.14.1, executorch 1.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("executorch").compile, layer="executorch-kernels"
)


class Model(torch.nn.Module):
    class Layer(torch.nn.Module):
        def __init__(self, value):
            super().__init__()
            self.value = value

    def __init__(self, table):
        super().__init__()
        self.table = Model.Layer(table)

    def fn(self):
        return torch.ops.aten.add(self.table.value, 10, alpha=-1)


def run(wrap):
    table2 = torch.tensor([1, 2, 3, 4], dtype=torch.uint8)
    model = Model(table2)
    fn = wrap(model.fn)
    out = fn()


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method))
