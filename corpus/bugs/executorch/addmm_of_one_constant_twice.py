"""addmm(float32, float32, float32): RuntimeError: Invalid input type map given, <executorch.backends.xnnpack.operators.node_visitor.InputTypeToIndex object ... (in utils.py:check_or_raise)

Seen with PyTorch 2.14.1, executorch 1.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("executorch").compile, layer="executorch")


class Model(torch.nn.Module):
    def __init__(self, buffer):
        super().__init__()
        self.register_buffer("buffer", buffer)

    def fn(self):
        return torch.addmm(self.buffer, self.buffer, table)


def run(wrap):
    buffer2 = torch.tensor(
        [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [9.0, 1.0], [2.0, 3.0]],
        dtype=torch.float32,
    )
    table2 = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32)
    global table
    table = table2
    model = Model(buffer2)
    fn = wrap(model.fn)
    out = fn()


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method))
