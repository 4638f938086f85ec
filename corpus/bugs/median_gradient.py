"""backward of exp, median: wrong gradient (in lowering aten.exp)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


class Model(torch.nn.Module):
    def __init__(self, table):
        super().__init__()
        self.table = table

    def fn(self):
        t = torch.exp(self.table)
        return t.median()


def to_double(t):
    return t.to(torch.complex128 if t.is_complex() else torch.float64)


def run(wrap, cast=lambda t: t):
    table2 = cast(
        torch.tensor(
            [0.5863702, -2.0787883, -0.40178815],
            dtype=torch.float32,
            requires_grad=True,
        )
    )
    grad = cast(torch.tensor(1.0, dtype=torch.float32))
    model = Model(table2)
    fn = wrap(model.fn)
    out = fn()
    return torch.autograd.grad(out, table2, grad, allow_unused=True)[0]


expected = run(lambda method: method)
actual = run(lambda method: torch.compile(method))

torch.set_default_dtype(torch.float64)
baseline = run(lambda method: method, cast=to_double)
for name, result in ("float64", baseline), ("eager", expected), ("compiled", actual):
    print(name, [result.flatten()[index].item() for index in (0, 1, 2)])
print("same:", torch._dynamo.utils.same(expected, actual, fp64_ref=baseline, equal_nan=True))

torch.testing.assert_close(actual, expected, equal_nan=True)
