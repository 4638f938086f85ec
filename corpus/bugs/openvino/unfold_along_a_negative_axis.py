"""unfold(float32): OpConversionFailure: aten.unfold.default: Shape inference input shapes {[2,2],[5]} (in frontend.py:convert)

Seen with PyTorch 2.14.1, openvino 2026.5.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("openvino").compile, layer="openvino")


class Model(torch.nn.Module):
    def __init__(self, buffer):
        super().__init__()
        self.register_buffer("buffer", buffer)

    def fn(self):
        return self.buffer.unfold(-1, 2, 1)


def run(wrap):
    buffer2 = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32)
    model = Model(buffer2)
    fn = wrap(model.fn)
    out = fn()


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method))
