"""conv2d(float64, float64) with freezing: RuntimeError: itensor_view_from_dense expects float/bfloat16/half/int8/fp8 tensor inputDouble (in _inductor/constant_folding.py:_deduce_value)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._inductor.config

torch.set_num_threads(1)
if hasattr(torch._inductor.config, "freezing"):
    torch._inductor.config.freezing = True


class Model(torch.nn.Module):
    def __init__(self, table2):
        super().__init__()
        self.table2 = table2

    def fn(self, x):
        return torch.nn.functional.conv2d(x, self.table2)


def run(wrap):
    x = torch.ones((1, 1, 1), dtype=torch.float64)
    table = torch.ones((1, 1, 1, 1), dtype=torch.float64)
    model = Model(table)
    torch.set_grad_enabled(True)
    fn = wrap(model.fn)
    torch.set_grad_enabled(False)
    out = fn(x)


run(lambda method: method)  # Eager is fine.
run(lambda method: torch.compile(method))
