"""prelu(bfloat16, bfloat16): CompilerToolError: 'arith.constant' op failed to verify that all of {value, result} have same type (in binaries.py:invoke_immediate)

Seen with PyTorch 2.14.1, iree-base-compiler 3.14.0, iree-base-runtime 3.14.0, iree-turbine 3.9.0, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("iree").compile, layer="iree")


class Model(torch.nn.Module):
    def __init__(self, buffer):
        super().__init__()
        self.register_buffer("buffer", buffer)

    def fn(self, x):
        return torch.nn.functional.prelu(x, self.buffer)


def run(wrap):
    buffer2 = torch.tensor([1.0, 2.0], dtype=torch.bfloat16)
    x = torch.tensor([[1.0, 2.0]], dtype=torch.bfloat16)
    model = Model(buffer2)
    fn = wrap(model.fn)
    out = fn(x)


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method))
