"""linear(float32, float32, float32): RuntimeError: constant data node (b_owner_buffer) is tagged with (tag0) but has user (output) which has tag (None) (in backend_api.py:_get_node_list_with_same_tag)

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

    def fn(self, x):
        t = torch.nn.functional.linear(x, table, self.buffer)
        return self.buffer, t


def run(wrap):
    table2 = torch.ones((1, 1), dtype=torch.float32)
    buffer2 = torch.ones((1,), dtype=torch.float32)
    x = torch.ones((1,), dtype=torch.float32)
    global table
    table = table2
    model = Model(buffer2)
    fn = wrap(model.fn)
    out = fn(x)


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method))
