"""any operator with a conj input: wrong values (in translation of a conj or neg bit)

Seen with PyTorch 2.14.1, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("export").compile, layer="export")


class Model(torch.nn.Module):
    def __init__(self, buffer2):
        super().__init__()
        self.register_buffer("buffer2", buffer2)

    def fn(self):
        return torch.neg(self.buffer2)


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(wrap, cast=lambda t: t):
    buffer = cast(torch.tensor([1 + 2j], dtype=torch.complex64)).conj()
    model = Model(buffer)
    fn = wrap(model.fn)
    out = fn()
    return out


expected = run(lambda method: method)
actual = run(lambda method: compile_function(method))

torch.set_default_dtype(torch.float64)
baseline = run(lambda method: method, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0,)])

torch.testing.assert_close(actual, expected, equal_nan=True)
