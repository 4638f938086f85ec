"""mul(float32, float32) with a submodule: RuntimeError: Argument 'owner_table_value' of Node 'mul' was used before it has been defined! Please check that Nodes in... (in fx/graph.py:check_arg)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="tracing")


class Model(torch.nn.Module):
    class Layer(torch.nn.Module):
        def __init__(self, value):
            super().__init__()
            self.value = value

    def __init__(self, table):
        super().__init__()
        self.table = Model.Layer(table)

    def fn(self):
        return table2 * self.table.value


def run(wrap):
    table3 = torch.ones((1,), dtype=torch.float32)
    table4 = torch.ones((1,), dtype=torch.float32)
    global table2
    table2 = table4
    model = Model(table3)
    fn = wrap(model.fn)
    out = fn()


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method))
