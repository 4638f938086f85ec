"""linspace, mul: SpecViolationError: Input spec name _lifted_tensor_constant1 does not match node name _lifted_tensor_constant5 (in _export/verifier.py:_verify_exported_program_signature)

Seen with PyTorch 2.14.1, executorch 1.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(
    find_compiler("executorch").compile, layer="executorch-kernels"
)


class Model(torch.nn.Module):
    def __init__(self, buffer):
        super().__init__()
        self.register_buffer("buffer", buffer)

    def fn(self):
        t = torch.ops.aten.linspace(3, 1.5, 6, dtype=torch.float32)
        return torch.mul(self.buffer, t)


def run(wrap):
    buffer2 = torch.tensor([[1.0], [2.0], [3.0], [4.0]], dtype=torch.float32)
    model = Model(buffer2)
    fn = wrap(model.fn)
    out = fn()


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method))
